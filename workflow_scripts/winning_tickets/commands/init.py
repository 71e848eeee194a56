"""`winning-tickets init`"""

import os
from typing import Annotated

from typer import Argument, Option

from winning_tickets.commands import options
from winning_tickets.commands.run import WORKFLOW
from winning_tickets.commands.slurm_profile import write_profile, write_unless_there
from winning_tickets.config.files import DEFAULT_FILE
from winning_tickets.errors import UserError, exit_on_user_error


def init(
    file: Annotated[
        str | None, Argument(help="Labelled texts. Without them, the config is the demo's.")
    ] = None,
    model: Annotated[
        str | None, Option(help="bert (the default), bert-tiny, a hub name or a folder.")
    ] = None,
    validation: options.ReadyMade = None,
    test: options.ReadyMade = None,
    text_column: options.TextColumns = None,
    label_column: options.LabelColumns = None,
    labels: options.Labels = None,
    task: options.TaskKind = None,
    metric: options.Metric = None,
    margin: Annotated[
        float | None, Option(help="By default, the narrowest that the rows can decide.")
    ] = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    quoting: options.Quoting = None,
    sheet: options.Sheet = None,
) -> None:
    """Write a config that suits the file and the model. Also the SLURM profile. Keeps all files."""
    content = (WORKFLOW / DEFAULT_FILE).read_bytes()
    with exit_on_user_error():
        data = options.data_options(
            labels, quoting, text_column=text_column, label_column=label_column
        )
        data |= options.given(task=task, encoding=encoding, separator=separator, sheet=sheet)
        if file:
            from winning_tickets.autoconfig.first_config import first_config

            if os.path.lexists(DEFAULT_FILE):
                raise UserError(f"{DEFAULT_FILE} exists already. Delete it, or use another folder.")
            held_out = options.given(validation=validation, test=test)
            data = {"path": {"train": file, **held_out} if held_out else file} | data
            with options.naming_options():
                config, notes = first_config(data, model or "bert", metric, margin)
            content = config.encode()
            print(notes, end="\n\n")
        elif data or model or validation or test or metric or margin:
            raise UserError("These options need a file, as in: init texts.csv --model bert")
        write_unless_there(DEFAULT_FILE, content)
        write_profile()
    if file:
        print("Next: `winning-tickets run -n` shows the cost, and `winning-tickets run` starts.")
    else:
        print("`winning-tickets run` starts the demo. For your own data: init FILE --model NAME")
