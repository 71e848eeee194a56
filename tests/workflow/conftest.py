import shutil

import pytest

from tests.support.hub import serve_hub
from tests.support.project import Project
from tests.support.samples import invented_rows, write_csv
from tests.support.studies import QUICK, edited

BERT = "google-bert/bert-base-uncased"
# Nothing listens here, so any use of the hub fails.
NO_HUB = {"HF_ENDPOINT": "http://127.0.0.1:9"}


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, tiny_model):
    """A study of 4 runs that Snakemake has finished, and what it printed."""
    project = Project(tmp_path_factory.mktemp("a user's study"), NO_HUB)
    write_csv(project.folder / "texts.csv", invented_rows())
    (project.folder / "random.py").write_text("raise RuntimeError('not the standard library')")
    pruning = {"ratios": [0.3, 0.51], "controls": []}
    project.configure(
        edited(QUICK, {"data": {"path": "texts.csv"}, "models": ["bert"], "pruning": pruning})
    )

    cache = tmp_path_factory.mktemp("cache")
    with serve_hub(BERT, {"a" * 40: tiny_model("bert")}) as hub:
        Project(project.folder, {"HF_ENDPOINT": hub, "HF_HOME": str(cache)}).run("downloads")
    shutil.rmtree(cache)
    return project, project.run()


@pytest.fixture
def project(first_run, tmp_path):
    """A copy of that study, with its file times and Snakemake's records."""
    return Project(shutil.copytree(first_run[0].folder, tmp_path / "study"), NO_HUB)
