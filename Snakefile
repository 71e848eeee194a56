# How much of a pretrained model does a task need? config.yaml describes the study.


include: "rules/common.smk"


if study.config.partial:

    include: "rules/partial.smk"

else:

    include: "rules/controller.smk"
    include: "rules/helpers.smk"
    include: "rules/downloads.smk"
    include: "rules/data.smk"
    include: "rules/training.smk"
    include: "rules/rates.smk"
    include: "rules/analyses.smk"
    include: "rules/deployment.smk"
    include: "rules/report.smk"


rule all:
    default_target: True
    input:
        EVERYTHING,
