# Raw file -> splits -> cleaned text -> tokens.


def views(folder, files):
    return [
        RESULTS / own_folder(one.label) / folder / file for one in study.datasets for file in files
    ]


rule split:
    input:
        # The user's files are not listed: the fingerprint has their hashes, and they may be gone.
        [ancient(path) for path in DEMO_TWEETS],
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="prepared/splits-[^/]+",
    priority: BEFORE_TRAINING
    threads: threads_of_job
    resources:
        **resources_in(SITE.prepare),
    shell:
        "{STEP} {rule} {log:q} {wildcards.folder}"


use rule split as clean_text with:
    input:
        inputs_of_job,
    wildcard_constraints:
        folder="prepared/cleaned-[^/]+",


use rule clean_text as tokenize with:
    wildcard_constraints:
        folder="prepared/tokens-[^/]+",


use rule clean_text as read_unlabelled with:
    wildcard_constraints:
        folder="prepared/unlabelled-[^/]+",


use rule clean_text as try_criterion with:
    wildcard_constraints:
        folder="prepared/criterion-[^/]+",
    retries: 0


rule view_splits:
    input:
        markers(one.splits for one in study.datasets),
    output:
        views("splits", VIEW_FILES),
        stamp_outputs("splits"),
    log:
        RESULTS / "logs/view_splits.log",
    localrule: True
    shell:
        "{STEP} view {log:q} splits"


rule view_cleaned:
    input:
        markers(CLEANINGS),
    output:
        [views(f"cleaned/{name}", VIEW_FILES) for name in dict.fromkeys(study.config.cleanings)],
        stamp_outputs("cleaned"),
    log:
        RESULTS / "logs/view_cleaned.log",
    localrule: True
    shell:
        "{STEP} view {log:q} cleaned"


def belongs_in_token_card(tokens):
    """Leave out deleted tokens that no run needs, so that the card alone refetches no model."""
    runs = (run for run in study.runs.values() if run.tokens.folder == tokens.folder)
    return study.has(tokens) or not study.has(*runs)


rule view_tokens:
    input:
        markers(
            t for one in study.datasets for t in one.tokens.values() if belongs_in_token_card(t)
        ),
    output:
        views(TOKEN_CARD, CARD_FILES),
        stamp_outputs("tokens"),
    log:
        RESULTS / "logs/view_tokens.log",
    localrule: True
    shell:
        "{STEP} view {log:q} tokens"


rule splits:
    input:
        rules.view_splits.output,


rule cleaned:
    input:
        rules.view_cleaned.output,
