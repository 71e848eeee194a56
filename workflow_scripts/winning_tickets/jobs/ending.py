"""What a start that has not failed prints last."""

from winning_tickets.study.plan import Study
from winning_tickets.study.sample_size import too_few_rows, too_few_seeds


def results_text(study: Study) -> str:
    """Of all that shows the current config: the main table, where to look, and the answer."""
    analyses, tables = study.analyses, study.results / "tables"
    places = [
        ("tables", "Every run", "tables/runs.csv"),
        ("tables" if study.ticket_search else None, "Verdicts", "tables/tickets.csv"),
        ("figures", "Figure", "figures/accuracy_vs_sparsity.png (also .pdf and .svg)"),
        ("cleanings", "Cleanings", "tables/cleanings.csv"),
        ("masks", "Masks", "tables/" + " and ".join(f"{n}.csv" for n in analyses.mask_reports)),
        ("explanations", "Explanations", "tables/explanations.csv and faithfulness.csv"),
        ("ensemble", "Ensemble", "tables/ensemble.csv and diversity.csv"),
        ("stability", "Stability", "tables/stability.csv"),
    ]
    text = "".join(
        f"{title + ':':14}{study.results / place}\n"
        for stamp, title, place in places
        if stamp and study.stamp(stamp).exists()
    )
    if not study.stamp("tables").exists():
        return text and f"\n{text}"
    summary, answer = ((tables / n).read_text("utf-8") for n in ("summary.txt", "answer.txt"))
    warnings = (f"{warning}\n" for warning in (*too_few_seeds(study), *too_few_rows(study)))
    return "\n".join(["", summary, *warnings, text + answer])
