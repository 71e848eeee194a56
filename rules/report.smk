# Every run's metrics -> tables and figures.

RUNS = markers(study.runs.values())
BASELINES = markers(point.run for point in study.baselines)


rule write_tables:
    input:
        RUNS,
    output:
        RESULTS / "tables/runs.csv",
        RESULTS / "tables/summary.txt",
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
        multiext(str(RESULTS / "figures/accuracy_vs_sparsity"), ".pdf", ".svg", ".png"),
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
        multiext(str(RESULTS / "figures/cleanings"), ".pdf", ".svg", ".png"),
        stamped("cleanings"),
    log:
        RESULTS / "logs/compare_cleanings.log",
    localrule: True
    shell:
        "{STEP} compare_cleanings {log:q}"


CLEANINGS_COMPARED = rules.compare_cleanings.output if len(study.cleanings) > 1 else []


# Targets name the runs too: Snakemake does not miss a file behind an output that exists.
rule baselines:
    input:
        BASELINES,
        CLEANINGS_COMPARED,


rule tickets:
    input:
        RUNS,
        rules.write_tables.output,


rule figures:
    input:
        RUNS,
        rules.draw_figures.output,
        CLEANINGS_COMPARED,
