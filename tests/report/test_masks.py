import numpy as np
import pytest
import torch

from tests.support.figures import plotted
from tests.support.studies import edited, make, plan, run_of
from winning_tickets.analysis.masks import count_masks, overlap
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.selection import shuffled
from winning_tickets.report.exhibits import layers
from winning_tickets.report.exhibits import overlap as overlap_exhibit


def kept(study, method, sparsity):
    mask = Mask.load(study.folder(run_of(study, method, sparsity)) / "mask.safetensors")
    return {name: ~pruned for name, pruned in mask.pruned.items()}


def test_the_sparsity_of_a_matrix_is_that_of_its_mask(finished):
    table = layers.tabulate(finished.only_dataset)
    rows = table.query("method == 'iterative' and target_sparsity == 0.8")
    matrix = kept(finished, "iterative", 0.8)["bert.encoder.layer.1.output.dense.weight"]
    shown = rows.set_index(["layer", "matrix"])["sparsity"]
    assert shown[2, "feed-forward out"] == 1 - matrix.float().mean()
    assert len(shown) == shown.index.nunique() == 12
    assert np.average(shown, weights=rows["weights"]) == pytest.approx(0.8, abs=1e-3)
    titles = [axes.get_title() for axes in plotted(layers, table).figure.axes]
    assert titles == ["One-shot, 80%", "Iterative, 80%"]


def test_overlap_is_the_jaccard_index_of_the_kept_weights(finished):
    one, other = (
        torch.cat([matrix.flatten() for matrix in kept(finished, method, 0.8).values()])
        for method in ("one_shot", "iterative")
    )
    table = overlap_exhibit.tabulate(finished.only_dataset)
    rows = table.query("method == 'one_shot' and other_method == 'iterative'")
    expected = [1, float((one & other).sum() / (one | other).sum())]
    assert rows["overlap"].tolist() == pytest.approx(expected)
    assert plotted(overlap_exhibit, table).figure.axes[0].lines[0].get_ydata() == pytest.approx(
        expected
    )


def test_random_masks_overlap_by_chance_even_where_matrices_differ_in_sparsity(tmp_path):
    places = torch.arange(200_003)
    uneven = Mask({"dense": places % 10 < 1, "sparse": places % 10 < 9})
    files = {name: tmp_path / name for name in "ab"}
    for seed, path in enumerate(files.values()):
        shuffled(uneven, seed).save(path)
    found, chance = overlap(count_masks(files, [("a", "b")]), "b", "a")
    assert found == pytest.approx(chance, abs=0.005)
    assert chance == pytest.approx(0.82 / 1.18, abs=1e-4)


def test_fewer_ratios_need_no_mask_again(finished, finished_settings):
    study = plan(edited(finished_settings, {"pruning": {"ratios": [0.5]}}))
    for path in study.results.rglob("*.safetensors"):
        path.unlink()
    expected = layers.tabulate(finished.only_dataset).query("target_sparsity == 0.5")
    assert (
        layers.tabulate(make(study).only_dataset)["sparsity"].tolist()
        == expected["sparsity"].tolist()
    )
