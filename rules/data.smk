# Raw file -> splits -> cleaned text -> tokens.

PREPARING = resources_from(
    requests.preparing_place,
    lambda _, attempt: requests.preparing_amounts(controller.launch, attempt),
)


rule split:
    input:
        # A user's file is no input: its digest is in the fingerprint, and it may be gone.
        [ancient(path) for path in DEMO_TWEETS],
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="prepared/splits-[^/]+",
    priority: BEFORE_TRAINING
    resources:
        **PREPARING,
    shell:
        "{STEP} split {log:q} {wildcards.folder}"


rule clean_text:
    input:
        made_from(lambda cleaned: cleaned.inputs),
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="prepared/cleaned-[^/]+",
    priority: BEFORE_TRAINING
    threads: cleaning_threads(study)
    resources:
        **PREPARING,
    shell:
        "{STEP} clean {log:q} {wildcards.folder}"


rule tokenize:
    input:
        made_from(lambda tokens: [tokens.cleaned, tokens.model]),
    output:
        RESULTS / "{folder}/summary.json",
    log:
        RESULTS / "{folder}/log.txt",
    wildcard_constraints:
        folder="prepared/tokens-[^/]+",
    priority: BEFORE_TRAINING
    resources:
        **PREPARING,
    shell:
        "{STEP} tokenize {log:q} {wildcards.folder}"


rule view_splits:
    input:
        study.marker(study.splits),
    output:
        [RESULTS / "splits" / file for file in VIEW_FILES],
        stamped("splits"),
    log:
        RESULTS / "logs/view_splits.log",
    localrule: True
    shell:
        "{STEP} view {log:q} splits"


rule view_cleaned:
    input:
        markers(study.cleanings.values()),
    output:
        [RESULTS / "cleaned" / name / file for name in study.cleanings for file in VIEW_FILES],
        stamped("cleaned"),
    log:
        RESULTS / "logs/view_cleaned.log",
    localrule: True
    shell:
        "{STEP} view {log:q} cleaned"


def is_at_hand(tokens):
    """A card is no reason to fetch a model again whose runs have all finished."""
    runs = (run for run in study.runs.values() if run.tokens.folder == tokens.folder)
    return not is_new(tokens) or any(map(is_new, runs))


rule view_tokens:
    input:
        markers(tokens for tokens in study.tokens.values() if is_at_hand(tokens)),
    output:
        [RESULTS / TOKEN_CARD / file for file in CARD_FILES],
        stamped("tokens"),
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
