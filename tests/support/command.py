"""The `winning-tickets` command, in the test's own process."""

import json
import subprocess
import sys

import pandas as pd
from typer.testing import CliRunner

from winning_tickets.cli import app


def command(*args, input=None):
    result = CliRunner().invoke(app, list(map(str, args)), input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def refusal(*args):
    result = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == 1, result.output
    return result.output


def predicted_by_card(folder, texts, barred=("winning_tickets",), libraries=None):
    """Runs a card's own lines on texts or pairs, where the barred packages cannot be imported."""
    card = (folder / "README.md").read_text()
    code = card.split("```python\n")[1].split("```")[0].replace("THIS_FOLDER", str(folder))
    if "onnxruntime" in code and barred:
        barred = (*barred, "torch", "transformers")
    lines = [f"import json, sys; sys.modules.update(dict.fromkeys({barred}))", code]
    if libraries:
        lines.insert(1, f"sys.path.insert(0, {str(libraries)!r})")
    rows = [[text] if isinstance(text, str) else list(text) for text in texts]
    lines.append(f"print(json.dumps([predict(*row) for row in {rows!r}]))")
    printed = subprocess.check_output([sys.executable, "-c", "\n".join(lines)], text=True)
    return json.loads(printed.splitlines()[-1])


def assert_card_gives_what_predict_gives(folder, texts, **card_options):
    rows = [[text] if isinstance(text, str) else text for text in texts]
    columns = ["text", "text_pair"][: len(rows[0])]
    pd.DataFrame(rows, columns=columns).to_parquet("new.parquet")
    options = [f"--text-column={name}" for name in columns]
    command("predict", folder, "new.parquet", *options, "--output=new-labels.parquet")
    expected = pd.read_parquet("new-labels.parquet").drop(columns=columns)
    found = pd.DataFrame(
        {"prediction": ",".join(own) if isinstance(own := row["prediction"], list) else own}
        | {f"probability_{name}": share for name, share in row.get("probabilities", {}).items()}
        for row in predicted_by_card(folder, texts, **card_options)
    )
    pd.testing.assert_frame_equal(found, expected, rtol=1e-4, atol=1e-5)
    return found
