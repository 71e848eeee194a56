import shutil

import pytest
from filelock import FileLock

from tests.support.hub import serve_hub
from tests.support.project import Project
from tests.support.samples import invented_rows, write_csv
from tests.support.studies import QUICK, edited

BERT = "google-bert/bert-base-uncased"
# Nothing listens here, so any use of the hub fails.
NO_HUB = {"HF_ENDPOINT": "http://127.0.0.1:9"}


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, tiny_model, worker_id):
    """A study of 4 runs that Snakemake has finished, and what it printed. Workers share it."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    project, output = Project(shared / "a user's study", NO_HUB), shared / "first_run.txt"
    with FileLock(shared / "first_run.lock"):
        if not output.exists():
            output.write_text(run_first(project, tiny_model("bert"), own / "cache"))
    return project, output.read_text()


def run_first(project, model, cache):
    project.folder.mkdir()
    write_csv(project.folder / "texts.csv", invented_rows())
    (project.folder / "random.py").write_text("raise RuntimeError('not the standard library')")
    pruning = {"ratios": [0.3, 0.51], "controls": []}
    project.configure(
        edited(QUICK, {"data": {"path": "texts.csv"}, "models": ["bert"], "pruning": pruning})
    )

    with serve_hub(BERT, {"a" * 40: model}) as hub:
        Project(project.folder, {"HF_ENDPOINT": hub, "HF_HOME": str(cache)}).run("downloads")
    shutil.rmtree(cache)
    return project.run()


@pytest.fixture
def project(first_run, tmp_path):
    """A copy of that study, with its file times and Snakemake's records."""
    return Project(shutil.copytree(first_run[0].folder, tmp_path / "study"), NO_HUB)
