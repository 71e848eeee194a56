# The small files of finished stages -> tables, figures and the report.

from winning_tickets.study import exhibits
from winning_tickets.study.config import FORMATS

WANTED_PARTS = exhibits.wanted_parts(study)


report: "report.rst"


def inputs_for(*parts):
    stages = {s.folder: s for e in exhibits.exhibits_of(study, *parts) for s in e.reads(study)}
    return markers(stages.values())


def outputs_of(exhibit):
    """The exhibit's files. Its table and one format of its figure go into Snakemake's report."""
    formats = study.config.figures.formats
    report_format = next(extension for extension in ("png", "svg", "pdf") if extension in formats)

    def reported(path, kind, label=exhibit.title, **more):
        caption = str(exhibits.caption_file(study, exhibit, kind).absolute())
        labels = {"Result": label, "Kind": kind}
        return report(path, caption, exhibits.PARTS[exhibit.part], labels=labels, **more)

    kinds = {
        f"tables/{exhibit.name}.csv": "table",
        f"figures/{exhibit.name}.{report_format}": "figure",
    }
    for file in exhibit.files(formats):
        yield reported(RESULTS / file, kinds[file]) if file in kinds else RESULTS / file
    if exhibit.folder:
        folder = directory(RESULTS / "figures" / exhibit.name)
        yield reported(folder, "figure", label="{name}", patterns=[f"{{name}}.{report_format}"])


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
    if reason := exhibit.obstacle(study):

        # Whoever asks for a file that has no meaning for the task is told why.
        rule:
            name:
                f"left_out_{exhibit.name}"
            output:
                [RESULTS / file for file in exhibit.files(FORMATS)],
            retries: 0
            localrule: True
            params:
                message=f"{exhibit.name} is left out under data.task: {study.task.kind}. {reason}",
            shell:
                "echo {params.message:q} >&2; exit 1"


rule write_report:
    input:
        inputs_for(*WANTED_PARTS),
        markers([study.splits, *study.cleanings.values()]),
    output:
        RESULTS / exhibits.PAGE,
        stamp_outputs("report"),
    log:
        RESULTS / "logs/write_report.log",
    retries: 0
    localrule: True
    shell:
        "{STEP} write_report {log:q}"


rule baselines:
    input:
        published("baselines"),


rule tickets:
    input:
        published("tickets"),


rule deployment:
    input:
        published("deployment"),


rule explanations:
    input:
        published("explanations"),


rule ensemble:
    input:
        published("ensemble"),


rule stability:
    input:
        published("stability"),


rule figures:
    input:
        published(*WANTED_PARTS),


rule report:
    input:
        rules.write_report.input,
        rules.write_report.output,


DATA_VIEWS = [rules.splits.input, rules.cleaned.input, rules.view_tokens.output]
EVERYTHING = [DATA_VIEWS, rules.figures.input, rules.report.input]
