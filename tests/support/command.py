"""The `winning-tickets` command, in the test's own process."""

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
