import pandas as pd
import pytest

from tests.support.figures import plotted
from tests.support.studies import edited, make, plan
from winning_tickets.report.exhibits import cleanings


def test_cleanings_are_compared_row_by_row_with_the_first(finished_settings):
    edits = {"cleanings": ["light", "raw"], "cleaning_steps": {"raw": []}}
    study = make(plan(edited(finished_settings, edits | {"pruning": {"methods": []}})))
    # The texts are the same, so the runs are. Spoil 11 of one's 44 test rows, and shuffle them.
    path = study.folder(study.only_dataset.baselines[1].run) / "predictions.parquet"
    rows = pd.read_parquet(path)
    right = rows.index[(rows["split"] == "test") & (rows["label"] == rows["prediction"])]
    rows.loc[right[:11], "prediction"] = "wrong"
    rows.sample(frac=1, random_state=0).to_parquet(path)

    table = cleanings.tabulate(study.only_dataset)
    light, raw = (row for _, row in table.iterrows())
    assert light["accuracy"] == study.summary(study.only_dataset.baselines[0].run)["accuracy"]
    assert pd.isna(light["difference"])
    assert raw["difference"] == pytest.approx(-0.25)
    assert raw["upper"] == pytest.approx(-0.25 + 0.128, abs=1e-3)

    accuracy, gain = plotted(cleanings, table).figure.axes
    assert accuracy.lines[0].get_xdata().tolist() == table["accuracy"].tolist()
    assert gain.lines[0].get_xdata()[1] == pytest.approx(-25)
