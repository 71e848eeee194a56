"""The names of the files in artifacts' folders."""

from pathlib import Path

from winning_tickets.config.data import SPLITS

# The files in a run's folder.
METRICS = "metrics.json"
PREDICTIONS = "predictions.parquet"
HISTORY = "history.csv"
LOSSES = "losses.csv"
WEIGHTS = "model.safetensors"
SHAPE = "shape.json"
MASK = "mask.safetensors"
STATE = "state.safetensors"
# The weights that a cut run starts from, until it has finished.
CUT_WEIGHTS = "cut.safetensors"
# Beside them, the directions of the teacher's states that a narrow run keeps.
PROJECTION = "projection.safetensors"
# What a student's tutor says of the texts that it teaches on.
TUTORS_OUTPUTS = "tutor.safetensors"
# The hub model that an adapter was merged into, with its commit.
BASE_MODEL = "base_model.json"
DIVERGED = "diverged.txt"
# In an exported folder. An ONNX model takes the place of WEIGHTS.
ONNX_MODEL = "model.onnx"
MODEL_CARD = "README.md"
# In the folder of a run's word scores.
WORD_SCORES = "word_scores.parquet"
# The subfolder of a model's folder that `transformers` loads.
PRETRAINED = "pretrained"
# In a word list's folder. A JamSpell model that a cleaning has learnt is in the cleaning's folder.
WORD_TABLE = "table.json"
JAMSPELL_MODEL = "jamspell.bin"
# In the folder of the tokens of `data.unlabelled`.
UNLABELLED, UNLABELLED_TEXTS = "unlabelled.safetensors", "unlabelled.parquet"
# The splits, and a view: their copy at a fixed path, with a data card.
SPLIT_FILES = [f"{split}.parquet" for split in SPLITS]
DATA_CARD = "data_card"
CARD_FILES = [f"{DATA_CARD}.csv", f"{DATA_CARD}.md"]
NOTICED = f"{DATA_CARD}_noticed.csv"
VIEW_FILES = [*SPLIT_FILES, *CARD_FILES, NOTICED]
# The folder of the data card's part on tokens.
TOKEN_CARD = "tokens"
# All that a job may write between its settings and its summary, which `clean` may delete.
CONTENTS = [WEIGHTS, SHAPE, MASK, STATE, CUT_WEIGHTS, PREDICTIONS, HISTORY, LOSSES, DIVERGED]
CONTENTS += [WORD_TABLE, JAMSPELL_MODEL, f"{JAMSPELL_MODEL}.spell", WORD_SCORES, BASE_MODEL]
CONTENTS += [PROJECTION, UNLABELLED, *SPLIT_FILES, *(f"{split}.safetensors" for split in SPLITS)]
CONTENTS += [TUTORS_OUTPUTS, UNLABELLED_TEXTS]

# The file of an exported folder that holds the preprocessing settings and the class names.
PIPELINE = "winning_tickets.json"
# With several data sets, the folder that has each one's own figures and views.
DATASETS = "datasets"


def own_folder(label: str) -> Path:
    """Where the data set of that label has its own figures and views, from the results folder."""
    return Path(DATASETS, label) if label else Path()
