"""x"""

import shutil
from pathlib import Path

from winning_tickets.analysis.deployment import judge_exports
from winning_tickets.artifacts.file_names import MODEL_CARD
from winning_tickets.errors import UserError
from winning_tickets.escaping import as_markdown_text
from winning_tickets.export.trained_model import TrainedModel
from winning_tickets.files.new_folders import new_folder
from winning_tickets.plan.study import Study
from winning_tickets.report.deployment_answer import deployment_answers, described
from winning_tickets.report.phrases import is_refuted


def write_chosen_export(study: Study, output: Path) -> str:
    """Copies the very files that were judged and timed. Returns a line for the user."""
    (answer,) = deployment_answers(d := study.only_dataset, judge_exports(d))
    if answer.best is None:
        raise UserError(
            f"\nNothing is shown to match, so {output} was not written. Give more held-out rows, a "
            f"wider --margin or lower --ratios. {study.results}/tables/deployment.csv has every "
            "export, with its folder."
        )
    exported = study.results / answer.best["export"]
    if is_refuted(answer.best):
        raise UserError(
            f"\nThe test rows show the chosen export to be worse, so {output} was not written. "
            "Give both --validation and --test, with rows that are alike and that the model has "
            f"not seen. The export is in {exported}."
        )
    # Opening it checks that its files are whole.
    TrainedModel.open(exported)
    with new_folder(output) as folder:
        shutil.copytree(exported, folder)
        with (folder / MODEL_CARD).open("a", encoding="utf-8") as card:
            card.write(f"\n## Evidence\n\n{as_markdown_text(answer.text)}\n")
    sentences = [f"Wrote {output}: {described(answer.best)}."]
    if not answer.best["target_sparsity"]:
        sentences.append("No faster pruned model is shown to match.")
    if answer.best["verdict"] == "undecided":
        sentences.append("The test rows neither confirm nor refute its match.")
    return "\n" + " ".join([*sentences, f"Its {MODEL_CARD} shows how to run it."])
