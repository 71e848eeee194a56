"""`shrink` and the target `deployment`, through the real command and Snakemake."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import typer

from tests.support.command import refusal
from tests.support.given import save_classifier
from tests.support.project import Project, training_jobs
from tests.support.samples import invented_rows, write_csv
from tests.support.tasks import write_tasks
from winning_tickets.autoconfig import student
from winning_tickets.autoconfig.model import NamedModel
from winning_tickets.commands.run import Snakemake
from winning_tickets.config.option_names import as_options_of_shrink
from winning_tickets.data.read import read_labelled
from winning_tickets.plan.study import Study
from winning_tickets.plan.warnings import study_warnings


def test_one_command_shrinks_a_model_and_leaves_an_ordinary_study(fine_tuned, tmp_path):
    project, rows = Project(tmp_path), pd.DataFrame(invented_rows(400))
    rows[1] = (rows[1] == "positive").astype(int)
    for name, own in {"train": rows[:240], "dev": rows[240:320], "test": rows[320:]}.items():
        own.to_csv(tmp_path / f"{name}.tsv", sep="\t", header=False, index=False)
    shrink = ["shrink", fine_tuned, "train.tsv", "--validation=dev.tsv", "--test=test.tsv"]
    shrink += [
        "--text-column=0",
        "--label-column=1",
        "--margin=0.1",
        "--ratios=0.3",
        "--output=out",
    ]

    assert "the data has 0, 1" in project.call(*shrink, fails=True)
    assert not project.trained()
    output = " ".join(project.call(*shrink, "--labels=0=NEGATIVE,1=POSITIVE").split())
    assert ": Use the " in output
    # With one seed, a method's verdict would seem to deny that of its file.
    assert "Verdicts on each method" not in output
    assert "Wrote out: " in output
    assert "drawn from the training file" not in output
    exported, given = (
        json.loads((folder / "winning_tickets.json").read_text())["cleaning_steps"]
        for folder in (tmp_path / "out", fine_tuned)
    )
    assert exported == given != []
    assert (tmp_path / "results/figures/accuracy_vs_latency.pdf").exists()
    assert "Nothing to be done" in project.run("--dry-run")

    before = pd.read_csv(table := tmp_path / "results/tables/deployment.csv")
    output = project.run("deployment", "--forcerun", "measure_latency", "--cores=3", "-p")
    after = pd.read_csv(table)
    assert training_jobs(output) == 0
    assert re.search(r"rule measure_latency:\n(    .*\n)*    threads: 3\n", output)
    assert after["score"].equals(before["score"])
    assert not after["milliseconds"].equals(before["milliseconds"])

    for path in (tmp_path / "results").rglob("*.onnx"):
        path.unlink()
    assert "is needed" in project.run("deployment", "--forcerun", "measure_latency", fails=True)
    assert "measure_latency" not in project.run("--dry-run")

    project.configure({"margin": 0.2})
    assert "config.yaml of your own" in project.call(*shrink, "--output=other", fails=True)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--labels=0:no", "--labels takes OLD=NEW"),
        ("--ratios=0.5,75", "Write a fraction: 0.75"),
        ("--metric=pearson", "has no meaning"),
        ("--test=lost.csv", "lost.csv"),
        ("--output=.", "exists already"),
        ("--output=results", "Name another --output or --results"),
        ("--unlabelled=lost.txt", "--unlabelled: there is no file lost.txt"),
        ("--labelled=lost.csv", "--labelled: there is no file lost.csv"),
        ("--max-ms=0", "--max-ms"),
        ("--label-column=lable", "no column lable"),
        ("--held-out=0.3", "Leave it out, or the held-out files"),
    ],
)
def test_a_wrong_option_is_named_before_anything_is_written(option, cause, shrink):
    before = set(Path().iterdir())
    assert cause in refusal(*shrink, "--test=test.csv", option)
    assert set(Path().iterdir()) == before


@pytest.fixture
def shrink(fine_tuned, settings):
    """The command for a model that is no export of ours, without its held-out rows."""
    shutil.copytree(fine_tuned, "own", ignore=shutil.ignore_patterns("winning_tickets.json"))
    rows = invented_rows(400)
    write_csv(Path("train.csv"), rows[:200]), write_csv(Path("test.csv"), rows[200:])
    return ["shrink", "own", "train.csv", "--output=out", "--ratios=0.3"]


@pytest.fixture
def planned_by(monkeypatch):
    """The study that a command would run."""

    def stop(*_):
        raise typer.Exit(1)

    def planned_by(*arguments):
        monkeypatch.setattr(Snakemake, "make", stop)
        assert "Wrote config.yaml" in refusal(*arguments)
        return Study.load([], {})

    return planned_by


def test_rows_are_drawn_from_the_file_only_if_it_is_new(shrink, planned_by):
    assert "--held-out 0.3" in refusal(*shrink)
    study = planned_by(*shrink, "--held-out=0.3")
    assert [study.config.split.validation, study.config.split.test] == [0.15, 0.15]
    assert (study_warnings(study), study.only_dataset.cleanings["raw"].cleaning_steps) == ([], ())


def test_another_results_folder_can_be_named(shrink, planned_by):
    Path("own").rename("results")
    arguments = ["shrink", "results", *shrink[2:], "--test=test.csv"]
    assert "Name another folder with --results" in refusal(*arguments)
    assert not Path("config.yaml").exists()
    assert planned_by(*arguments, "--results=study").results == Path("study")


def test_it_reads_a_pair_whole_or_asks(shrink, planned_by):
    table = pd.read_csv(write_tasks("all.csv"))[["first", "second", "mood"]]
    table.to_csv("train.csv", index=False, header=["context", "text", "label"])
    assert "Column 0 holds text too" in refusal(*shrink, "--held-out=0.3")
    table = table.assign(first=["food", "service", "price", "staff"] * 75)
    table.to_csv("train.csv", index=False, header=["aspect", "text", "label"])
    assert "Column 0 holds text too" in refusal(*shrink, "--held-out=0.3")
    table.to_csv("train.csv", index=False, header=["source", "text", "label"])
    assert planned_by(*shrink, "--held-out=0.3").config.data.text_column == "text"
    table.to_csv("train.csv", index=False, header=["question", "sentence", "label"])
    study = planned_by(*shrink, "--held-out=0.3")
    assert study.config.data.text_column == ("question", "sentence")


@pytest.mark.parametrize(
    ("names", "labels", "kind"),
    [
        (["a", "b"], {"A": [0, 1, 1], "B": [1, 1, 0]}, "multi_label"),
        (["a", "b"], {"label": ["a", "b", "a,b"]}, "multi_label"),
        (["LABEL_0"], {"label": [0, 1, 1]}, "single_label"),
        (["LABEL_0"], {"label": [0, 1, 2]}, "regression"),
    ],
)
def test_the_labels_decide_a_task_that_the_model_leaves_open(
    names, labels, kind, shrink, planned_by
):
    shutil.rmtree("own")
    save_classifier(id2label=dict(enumerate(names)))
    columns = {name: cells * 100 for name, cells in labels.items()}
    pd.DataFrame({"text": dict(invented_rows()).keys(), **columns}).to_csv("train.csv", index=False)
    assert planned_by(*shrink, "--held-out=0.3").only_dataset.task.kind == kind


def test_a_model_that_guesses_is_refused_before_any_training(shrink):
    project = Project(Path())
    swapped = ["--test=test.csv", "--labels=negative=POSITIVE,positive=NEGATIVE"]
    assert "not clearly better than guessing here" in project.call(*shrink, *swapped, fails=True)
    assert [name[:5] for name in project.trained()] == ["dense"]


def test_texts_alone_give_a_verdict_once_a_few_are_labelled(shrink):
    project, rows = Project(Path()), dict(invented_rows(700))
    texts = list(rows)
    Path("train.txt").write_text("\n".join(texts[:300]))
    Path("new.txt").write_text("\n".join(texts[300:]))
    arguments = ["shrink", "own", "train.txt", "--test=new.txt", "--output=out", "--cores=1"]
    arguments += ["--ratios=0.3,0.95", "--margin=0.1"]
    planned = project.call(*arguments, "-n")
    assert re.search(r"To train: structured 0.3, narrow 0.95\.(.|\n)*Time to wait", planned)
    assert not any(map(Path.exists, map(Path, ["config.yaml", "results", "out"])))

    output = project.call(*arguments)
    assert not re.search(r"\b(data|pruning|deployment|training)\.[a-z]", output)
    asked, trained = pd.read_csv(path := "results/to_label.csv"), project.trained()
    asked.assign(label=asked["text"].map(rows)).to_csv(path, index=False)
    assert "Wrote out: " in project.call(*arguments, f"--labelled={path}")
    assert project.trained() == trained
    assert pd.read_csv("results/tables/deployment.csv")["held_out_difference"].notna().all()


def test_a_budget_trains_only_the_largest_size_within_it(shrink):
    project, arguments = Project(Path()), [*shrink[:-1], "--test=test.csv"]
    assert "Nothing can meet that budget" in refusal(*arguments, "--max-mb=0.001")
    assert not Path("results").exists()
    output = project.call(*arguments, "--max-mb=0.016")
    (row,) = pd.read_csv("results/tables/deployment.csv").query("chosen").itertuples()
    assert 0.013 < Path("out/model.onnx").stat().st_size / 1e6 <= 0.016
    assert Path(row.path).name in project.trained()
    assert len(project.trained()) == 2, output


@pytest.mark.parametrize(
    ("name", "header", "row", "options", "column"),
    [
        ("texts.txt", None, "well, {text}", [], None),
        ("texts.txt", None, "{text}", ["--text-column=text"], None),
        ("texts.csv", "text", "{text}", [], "text"),
        ("texts.csv", "text", "well, {text}", [], 0),
        ("texts.csv", "text,label", "{text},", [], "text"),
        ("texts.csv", "sentence,label", "{text},-1", [], "sentence"),
        ("texts.csv", "id,country,body", "{n},{country},{text}", [], "body"),
        ("texts.tsv", "index\tsentence", "{n}\t{text}", [], "sentence"),
        ("texts.jsonl", None, '{{"text": "{text}"}}', [], "text"),
    ],
)
def test_a_file_without_labels_is_told(name, header, row, options, column, shrink, planned_by):
    texts = list(dict(invented_rows(100, seed=3)))
    lines = (row.format(n=n, text=text, country="abc"[n % 3] * 2) for n, text in enumerate(texts))
    Path(name).write_text("\n".join(filter(None, [header, *lines])))
    splits = planned_by(*shrink, f"--test={name}", *options).only_dataset.splits
    assert (splits.with_labels, splits.files[1].text_column) == (["train"], column)
    read = read_labelled(splits.files[1:])[0]["text"]
    assert read.str.removeprefix("well, ").tolist() == texts


def test_half_a_pair_is_refused_without_labels_too(shrink, planned_by):
    pd.read_csv(write_tasks("all.csv"))[["first", "second"]].to_csv(
        "train.csv", index=False, header=["query", "text"]
    )
    assert "Column 0 holds text too" in refusal(*shrink, "--held-out=0.3")
    columns = ["--text-column=query", "--text-column=text"]
    assert planned_by(*shrink, "--held-out=0.3", *columns).config.data.has_pairs


def test_the_rows_that_lack_a_label_are_still_learnt_from(shrink, planned_by):
    table = pd.read_csv("train.csv")
    table.assign(label=table["label"][:40]).to_csv("train.csv", index=False)
    assert planned_by(*shrink, "--test=test.csv").config.unlabelled_paths == ["train.csv"]


def test_a_parent_that_cannot_be_cut_gets_a_student(shrink, planned_by, tiny_model, monkeypatch):
    shutil.rmtree("own")
    save_classifier("modernbert")
    monkeypatch.setattr(student, "SMALL_STUDENT", small := str(tiny_model("bert")))
    assert planned_by(*shrink, "--test=test.csv").config.pruning.student == small
    other = f"--student={tiny_model('gpt2')}"
    assert "is of the type gpt2" in refusal(*shrink, "--test=test.csv", other)


@pytest.mark.parametrize(
    ("text", "is_english"),
    [
        ("The soup was not what it used to be, and the waiter knew that.", True),
        ("Die Suppe war kalt, und der Kellner wusste es.", False),
        ("De soep is koud en de ober weet dat heel goed, zegt hij tegen ons.", False),
        ("这个汤很好喝 the best of it", False),
    ],
)
def test_the_student_suits_the_language(text, is_english):
    name, _ = student.student_for(NamedModel.of("bert-tiny"), [text])
    assert ("multilingual" not in name) == is_english


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        ('Map it, with data.labels: {"-": null}.', "Map it, with --labels -=null."),
        ("It is long. Raise training.max_length. Or not.", "It is long. Or not."),
        (
            "data.csv: It has no rows. See data.test.csv.",
            "data.csv: It has no rows. See data.test.csv.",
        ),
        ("Config error: data.path.test: it is empty.", "Error: --test: it is empty."),
    ],
)
def test_messages_name_options(message, reworded):
    assert as_options_of_shrink(message) == reworded
