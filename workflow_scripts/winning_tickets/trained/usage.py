"""The lines of a model card that run an exported model."""

from pathlib import Path

from winning_tickets.models.tokenizer import Tokenizer
from winning_tickets.settings.values import ExportFormat
from winning_tickets.trained.model import TrainedModel
from winning_tickets.trained.verifying import tokenized

_USAGE = """\
With the `winning-tickets` command, which cleans the text too:

```sh
winning-tickets predict THIS_FOLDER {file}
```

With {libraries} alone, on text that has any cleaning which "Input" names:

```python
{code}
```"""
_PIPELINE = """\
from transformers import pipeline

classify = pipeline("text-classification", "THIS_FOLDER", truncation=True)
classify({arguments})"""
_TOKENIZERS = """\
import numpy as np
import onnxruntime
from tokenizers import Tokenizer

tokenizer = Tokenizer.from_file("THIS_FOLDER/tokenizer.json")
tokenizer.enable_truncation({limit}, direction={cut_side!r})
tokenizer.enable_padding(pad_id={pad_id}, direction={direction!r})
tokenizer.encode_special_tokens = True
session = onnxruntime.InferenceSession("THIS_FOLDER/model.onnx")

encoded = tokenizer.encode_batch([{text}])
inputs = {{
{inputs}}}"""
# BERTweet's tokenizer, for one, has no tokenizer.json.
_AUTO_TOKENIZER = """\
import onnxruntime
from transformers import AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("THIS_FOLDER")
session = onnxruntime.InferenceSession("THIS_FOLDER/model.onnx")

inputs = dict(tokenizer([{text}], padding=True, truncation=True, return_tensors="np"))"""
_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
_READING = {
    "single_label": "classes = {classes}\nprint([classes[best] for best in logits.argmax(axis=1)])",
    "multi_label": (
        "classes = {classes}\n"
        "print([[name for name, logit in zip(classes, row) if logit > 0] for row in logits])"
    ),
    "regression": "print(logits[:, 0])",
}
_TEXT, _SECOND_TEXT = '"what a fine day"', '"the sun is out"'


def usage(trained: TrainedModel, folder: Path, format_: ExportFormat) -> str:
    file = "pairs.csv --text-column FIRST --text-column SECOND" if trained.pair else "texts.txt"
    if format_ == "torch":
        return _USAGE.format(file=file, libraries="`transformers`", code=_with_pipeline(trained))
    text = f"({_TEXT}, {_SECOND_TEXT})" if trained.pair else _TEXT
    library, code = "transformers", _AUTO_TOKENIZER.format(text=text)
    if (folder / "tokenizer.json").exists():
        library, code = "tokenizers", _with_tokenizers(trained, folder, text)
    # A backtick in a class's name could end the block of code.
    classes = repr(trained.classes).replace("`", "\\x60")
    reading = _READING[trained.task.kind].format(classes=classes)
    code += f"\n(logits,) = session.run(None, inputs)\n{reading}"
    return _USAGE.format(file=file, libraries=f"`onnxruntime` and `{library}`", code=code)


def _with_pipeline(trained: TrainedModel) -> str:
    text = f'{{"text": {_TEXT}, "text_pair": {_SECOND_TEXT}}}' if trained.pair else _TEXT
    options = {"multi_label": ", top_k=None", "regression": ', function_to_apply="none"'}
    return _PIPELINE.format(arguments=text + options.get(trained.task.kind, ""))


def _with_tokenizers(trained: TrainedModel, folder: Path, text: str) -> str:
    tokenizer = Tokenizer(folder)
    inputs = (
        f'    "{name}": np.array([one.{_FIELDS[name]} for one in encoded], np.int64),\n'
        for name in tokenized(folder, ["a"])
    )
    return _TOKENIZERS.format(
        limit=tokenizer.limit(trained.max_length),
        cut_side=tokenizer.truncation_side,
        pad_id=tokenizer.vocabulary.pad_id,
        direction="left" if tokenizer.vocabulary.pad_left else "right",
        text=text,
        inputs="".join(inputs),
    )
