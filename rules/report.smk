# The small files of finished artifacts -> tables, figures and the report.

from winning_tickets.plan import exhibits
from winning_tickets.config.sections import FORMATS
from winning_tickets.config.study import ANALYSES

WANTED_PARTS = exhibits.wanted_parts(study)


report: "report.rst"


def inputs_for(*parts):
    def inputs():
        shown = exhibits.exhibits_of(study, *parts)
        return markers({s.folder: s for e in shown for s in e.inputs_in(study)}.values())

    return at_chosen_rates(inputs)


def outputs_of(exhibit):
    """The exhibit's files. Its table and one format of its figure go into Snakemake's report."""
    formats = study.config.figures.formats
    report_format = next(extension for extension in ("png", "svg", "pdf") if extension in formats)

    def reported(path, kind, dataset="", name=exhibit.title, **more):
        caption = str(exhibits.caption_file(study, exhibit, kind, dataset).absolute())
        labels = {"Result": f"{name}, {dataset}" if dataset else name, "Kind": kind}
        return report(path, caption, exhibits.PARTS[exhibit.part], labels=labels, **more)

    for file in exhibit.table_files:
        yield reported(RESULTS / file, "table") if file.endswith("csv") else RESULTS / file
    for dataset in exhibit.labels_in(study):
        root = RESULTS / own_folder(dataset)
        for file in exhibit.figure_files(formats):
            is_reported = file.endswith(report_format)
            yield reported(root / file, "figure", dataset) if is_reported else root / file
        if exhibit.folder:
            folder, patterns = root / "figures" / exhibit.name, [f"{{name}}.{report_format}"]
            yield reported(directory(folder), "figure", dataset, "{name}", patterns=patterns)


def published(*parts):
    """The parts' outputs, and their inputs, which Snakemake would not remake if outputs exist."""
    return [inputs_for(*parts), *(getattr(rules, f"publish_{part}").output for part in parts)]


for part in exhibits.PARTS:

    rule:
        name:
            f"publish_{part}"
        input:
            inputs_for(part),
        output:
            [file for exhibit in exhibits.exhibits_of(study, part) for file in outputs_of(exhibit)],
            [RESULTS / file for file in exhibits.TEXTS.get(part, [])],
            stamp_outputs(part),
        log:
            RESULTS / f"logs/publish_{part}.log",
        retries: 0
        localrule: True
        params:
            part=part,
        shell:
            "{STEP} publish {log:q} {params.part}"


for exhibit in exhibits.EXHIBITS:
    if all(map(exhibit.obstacle, study.datasets)):
        kind, reason = study.datasets[0].task.kind, exhibit.obstacle(study.datasets[0])
        under = f" under data.task: {kind}" if study.datasets[0].splits.has_held_out_labels else ""

        # Whoever asks for a file that has no meaning for the task is told why.
        rule:
            name:
                f"left_out_{exhibit.name}"
            output:
                [RESULTS / file for file in exhibit.files(FORMATS)],
            retries: 0
            localrule: True
            params:
                message=f"{exhibit.name} is left out{under}. {reason}",
            shell:
                "echo {params.message:q} >&2; exit 1"


rule write_report:
    input:
        inputs_for(*WANTED_PARTS),
        markers([*(one.splits for one in study.datasets), *CLEANINGS]),
    output:
        RESULTS / exhibits.PAGE,
        stamp_outputs("report"),
    log:
        RESULTS / "logs/write_report.log",
    retries: 0
    localrule: True
    shell:
        "{STEP} write_report {log:q}"


# `masks` and `training` are only part of the target `figures`.
for part in ("baselines", "tickets", *ANALYSES):

    rule:
        name:
            part
        input:
            published(part),


rule figures:
    input:
        published(*WANTED_PARTS),


rule report:
    input:
        rules.write_report.input,
        rules.write_report.output,


DATA_VIEWS = [rules.splits.input, rules.cleaned.input, rules.view_tokens.output]
EVERYTHING = [DATA_VIEWS, rules.figures.input, rules.report.input]
