# How much of a pretrained model does a task need? config.yaml describes the study.


include: "rules/common.smk"
include: "rules/downloads.smk"
include: "rules/data.smk"
include: "rules/training.smk"
include: "rules/analyses.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        rules.splits.input,
        rules.cleaned.input,
        rules.tickets.input,
        rules.figures.input,
