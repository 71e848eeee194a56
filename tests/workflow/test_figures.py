import shutil

from tests.support.project import training_jobs
from winning_tickets.files.locks import holding_results


def test_figures_are_redrawn_from_the_config_and_a_copy_of_the_results_alone(project):
    def files():
        return {path.name: path.read_bytes() for path in results.glob("[tf]*/*")}

    results = project.folder / "results"
    before = files()
    for path in [project.folder / "texts.csv", *results.rglob("*.safetensors")]:
        path.unlink()
    for path in (project.folder / ".snakemake", results / "figures"):
        shutil.rmtree(path)
    project.configure({"margin": 0.05})
    assert training_jobs(project.run("figures")) == 0
    changed = {name.split(".")[0] for name, content in files().items() if content != before[name]}
    assert files().keys() == before.keys()
    assert changed - {"summary"} == {"accuracy_vs_sparsity", "main", "study", "tickets"}


def test_a_start_with_partial_set_trains_nothing_and_needs_no_lock(project):
    project.configure({"seeds": [1, 2]})
    trained = project.trained()
    with holding_results(project.folder / "results"):
        output = project.run("figures", "--config", "partial=true")
    assert "Partial: 4 of 8 runs have finished" in output
    assert (project.folder / "results/partial/figures/accuracy_vs_sparsity.svg").exists()
    assert project.trained() == trained

    output = project.run("--config", "partial=true", "seeds=[7]", fails=True)
    assert output.splitlines()[-1].startswith("No run of this config has finished")

    project.configure({"seeds": [1]})
    project.call("clean", "--yes")
    assert not (project.folder / "results/partial").exists()


def test_snakemake_s_own_report_has_the_captions(project):
    project.run("--report", "snakemake.html")
    page = (project.folder / "snakemake.html").read_text("utf-8")
    assert "Test accuracy by the share of the prunable weights" in page
    assert "The dense models on the test rows, with one seed" in page
