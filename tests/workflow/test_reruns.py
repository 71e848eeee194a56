"""How many runs each edit trains. The study has a parent, two tickets and a second round."""

import os
import shutil

import pytest

from tests.support.project import training_jobs
from tests.support.samples import invented_rows, write_csv
from tests.support.studies import write_yaml


def config(**edits):
    return lambda project: project.configure(edits)


def together(*edits):
    return lambda project: [edit(project) for edit in edits]


def touch_raw_file(project):
    (project.folder / "texts.csv").touch()


def move_raw_file(project):
    (project.folder / "texts.csv").rename(project.folder / "moved.csv")
    project.configure({"data": {"path": "moved.csv"}})


def delete_raw_file(project):
    (project.folder / "texts.csv").unlink()


def replace_raw_file_by_an_older_one(project):
    os.utime(write_csv(project.folder / "texts.csv", invented_rows(seed=1)), (0, 0))


def respell_learning_rate(project):
    path = project.folder / "config.yaml"
    text = path.read_text()
    assert "learning_rate: 0.005" in text
    path.write_text(text.replace("learning_rate: 0.005", "learning_rate: 5e-3"))


def change_partition(project):
    write_yaml(project.folder / "slurm/site.yaml", {"train": {"partition": "other"}})


def delete_snakemake_s_records(project):
    shutil.rmtree(project.folder / ".snakemake")


def copy_results_elsewhere(project):
    copy = shutil.copytree(project.folder / "results", project.folder / "copy")
    # The worst that a copy can do: every input is newer than what was made from it.
    for age, name in enumerate(["models", "prepared", "runs/*/*/dense*", "runs/*/*/one_shot*"]):
        for path in copy.glob(f"{name}/**/*.json"):
            os.utime(path, (path.stat().st_mtime + 1000 - 100 * age,) * 2)
    project.configure({"results": "copy"})


def delete_spare_weights(project):
    assert "Freed" in project.call("clean", "--weights", "--yes")


def delete_prepared_data(project):
    shutil.rmtree(project.folder / "results/prepared")


def delete_parent(project):
    shutil.rmtree(*project.folder.glob("results/runs/*/*/dense-*"))


MORE = {
    "methods": ["one_shot", "iterative", "gradual"],
    "controls": ["reinit", "pretrained_mask", "scratch"],
}
EDITS = {
    "a new seed": (config(seeds=[1, 2]), 4),
    "a new ratio": (config(pruning={"ratios": [0.3, 0.51, 0.8]}), 2),
    "a new round": (config(pruning={"iterative": {"rate": 0.3, "rounds": 3}}), 1),
    "a new model": (config(models=["bert", "roberta"]), 4),
    "a new control": (config(pruning={"controls": ["random_mask"]}), 2),
    "gradual and more controls": (config(pruning=MORE), 2 + 5),
    "a late rewind, which has a point": (config(pruning={"rewind": [0, 0.1]}), 1 + 3),
    "another learning rate": (config(training={"learning_rate": 0.02}), 4),
    "a changed raw file": (replace_raw_file_by_an_older_one, 4),
    "settings that change no result": (
        together(
            config(pruning={"ratios": [0.51, 0.3]}, models=["google-bert/bert-base-uncased"]),
            config(margin=0.05, device="auto", checkpoint_minutes=1, figures={"font_size": 9}),
            respell_learning_rate,
            change_partition,
        ),
        0,
    ),
    "touching the raw file, and deleting what no run needs": (
        together(touch_raw_file, delete_spare_weights, delete_prepared_data),
        0,
    ),
    "moving the raw file": (move_raw_file, 0),
    "deleting the raw file": (delete_raw_file, 0),
    "deleting .snakemake": (delete_snakemake_s_records, 0),
    "copying the results": (copy_results_elsewhere, 0),
    "deleting the parent": (delete_parent, 1),
}


@pytest.mark.parametrize(("edit", "runs"), EDITS.values(), ids=EDITS)
def test_runs_that_an_edit_trains(edit, runs, project):
    edit(project)
    assert training_jobs(project.run("--dry-run")) == runs


def test_a_finished_study_needs_neither_its_models_nor_its_tokens(project):
    for pattern in ("models/*/", "prepared/tokens-*/"):
        shutil.rmtree(*project.folder.glob(f"results/{pattern}"))
    assert "Answer for BERT" in project.run("--config", "margin=0.3")


def test_tables_follow_edits_and_their_undoing_and_finished_runs_stay(project):
    original, trained = project.runs_table(), project.trained()

    project.configure({"seeds": [1, 2], "pruning": {"methods": []}})
    assert training_jobs(output := project.run("tickets")) == 1
    assert "report.html is still that of an earlier start" in output
    assert project.runs_table()["seed"].tolist() == [1, 2]

    project.configure({"seeds": [2, 1], "models": ["bert-base-uncased"]})
    assert training_jobs(project.run("tickets")) == 0
    assert set(project.runs_table()["model"]) == {"bert-base-uncased"}

    methods = ["one_shot", "iterative"]
    project.configure({"seeds": [1], "models": ["bert"], "pruning": {"methods": methods}})
    assert training_jobs(project.run("tickets")) == 0
    assert project.runs_table().equals(original)
    assert trained.items() <= project.trained().items()
