"""Write the tables and figures of the explanations, and of what pruning changed."""

from winning_tickets.jobs.launch import Launch
from winning_tickets.report.agreement import agreement_figure, agreement_table
from winning_tickets.report.examples import example_figure, examples, explanations_table
from winning_tickets.report.faithfulness import faithfulness_figure, faithfulness_table
from winning_tickets.report.publish import publish
from winning_tickets.report.style import figure_style, save_figure
from winning_tickets.report.text_groups import text_groups_figure, text_groups_table


def main(launch: Launch) -> None:
    study, results = launch.study, launch.study.results
    publish(results, "explanations", explanations_table(study))
    with figure_style():
        for example in examples(study):
            save_figure(example_figure(example), results / "figures" / example["figure"])
    publish(results, "faithfulness", faithfulness_table(study), faithfulness_figure)
    if study.analyses.agreements:
        publish(results, "agreement", agreement_table(study), agreement_figure)
        publish(results, "text_groups", text_groups_table(study), text_groups_figure)
