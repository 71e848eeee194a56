import pandas as pd

from tests.support.extras import MISSPELLINGS, NLTK_DATA, needs_corpora, needs_jamspell
from tests.support.project import training_jobs


@needs_corpora
@needs_jamspell
def test_a_new_cleaning_trains_only_its_baseline_and_is_compared_with_the_first(project):
    (project.folder / "missp.dat").write_text(MISSPELLINGS)
    word_lists = {"misspellings": "missp.dat", "nltk_data": str(NLTK_DATA)}
    project.configure({"cleanings": ["light", "paper"], "word_lists": word_lists})
    before, results = project.trained(), project.folder / "results"

    assert training_jobs(project.run("baselines", "cleaned")) == 1
    assert before.items() < project.trained().items()
    assert pd.read_csv(results / "tables/cleanings.csv")["cleaning"].tolist() == ["light", "paper"]
    assert "<svg" in (results / "figures/cleanings.svg").read_text()
    assert "the" not in " ".join(pd.read_parquet(results / "cleaned/paper/test.parquet")["text"])

    project.configure({"cleanings": ["light"]})
    project.call("clean", "--yes")
    assert not (results / "word_lists").exists()
    assert [len(list(results.glob(p))) for p in ("prepared/cleaned-*", "cleaned/*")] == [1, 1]


def test_a_word_list_that_cannot_be_fetched_stops_the_study_before_any_training(project):
    # Nothing listens there.
    project.environment = project.environment | {"https_proxy": "http://127.0.0.1:9"}
    steps = {"spelt": ["misspellings"]}
    project.configure({"cleanings": ["light", "spelt"], "cleaning_steps": steps, "seeds": [1, 2]})
    before = project.trained()

    output = project.run(fails=True)
    assert "Failed: Mitton's misspellings cannot be fetched" in output
    assert "set word_lists.misspellings to its path" in output
    assert project.trained() == before
