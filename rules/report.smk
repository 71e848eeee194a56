# Every run's metrics -> tables and figures.

RUNS = markers(study.runs.values())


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


# Targets name the runs too: Snakemake does not miss a file behind an output that exists.
rule tickets:
    input:
        RUNS,
        rules.write_tables.output,


rule figures:
    input:
        RUNS,
        rules.draw_figures.output,
