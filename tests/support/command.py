"""The `winning-tickets` command, in the test's own process."""

import subprocess
import sys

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


def printed_by_card(folder):
    """Runs an ONNX card's own lines where torch, transformers and this package cannot load."""
    code = (folder / "README.md").read_text().split("```python\n")[1].split("```")[0]
    barred = "import sys; sys.modules.update(torch=None, transformers=None, winning_tickets=None)"
    code = f"{barred}\n{code.replace('THIS_FOLDER', str(folder))}"
    return subprocess.check_output([sys.executable, "-c", code], text=True)
