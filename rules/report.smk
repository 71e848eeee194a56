# Every run's metrics -> tables and figures.

RUNS = markers(study.runs.values())
BASELINES = markers(point.run for point in study.baselines)


rule write_tables:
    input:
        RUNS,
    output:
        [
            RESULTS / "tables" / name
            for name in ("runs.csv", "tickets.csv", "summary.txt", "answer.txt")
        ],
        stamped("tables"),
    log:
        RESULTS / "logs/tables.log",
    localrule: True
    shell:
        "{STEP} tables {log:q}"


rule draw_figures:
    input:
        RUNS,
    output:
        figure_files("accuracy_vs_sparsity"),
        stamped("figures"),
    log:
        RESULTS / "logs/figures.log",
    localrule: True
    shell:
        "{STEP} figures {log:q}"


rule compare_cleanings:
    input:
        BASELINES,
    output:
        RESULTS / "tables/cleanings.csv",
        figure_files("cleanings"),
        stamped("cleanings"),
    log:
        RESULTS / "logs/compare_cleanings.log",
    localrule: True
    shell:
        "{STEP} compare_cleanings {log:q}"


rule count_masks:
    input:
        made_from(lambda masks: masks.runs),
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="analyses/masks-[^/]+",
    localrule: True
    shell:
        "{STEP} count_masks {log:q} {wildcards.folder}"


rule compare_masks:
    input:
        markers(study.analyses.mask_counts.values()),
    output:
        table_files(*study.analyses.mask_reports),
        figure_files(*study.analyses.mask_reports),
        stamped("masks"),
    log:
        RESULTS / "logs/compare_masks.log",
    localrule: True
    shell:
        "{STEP} compare_masks {log:q}"


CLEANINGS_COMPARED = rules.compare_cleanings.output if len(study.cleanings) > 1 else []
MASKS_COMPARED = rules.compare_masks.output if study.analyses.mask_counts else []
# Rows that are split already were counted at the start.
ROWS_COUNTED = rules.warn_of_few_rows.output if is_new(study.splits) else []


# Targets name the runs too: Snakemake does not miss a file behind an output that exists.
rule baselines:
    input:
        BASELINES,
        CLEANINGS_COMPARED,


rule tickets:
    input:
        RUNS,
        ROWS_COUNTED,
        rules.write_tables.output,


rule figures:
    input:
        RUNS,
        ROWS_COUNTED,
        rules.draw_figures.output,
        CLEANINGS_COMPARED,
        MASKS_COMPARED,
        [getattr(rules, name).input for name in study.analyses.wanted],
