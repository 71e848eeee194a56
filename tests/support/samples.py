"""Invented texts and tiny random models."""

import csv
import random
import string

import torch
import transformers as hf
from tokenizers.pre_tokenizers import ByteLevel

MOODS = {
    "negative": ["bad", "awful", "sad"],
    "positive": ["good", "great", "happy"],
    "neutral": ["plain", "usual", "fair"],
}
FILLERS = ["the", "a", "film", "day", "was", "is", "so", "my", "train", "soup", "very", "today"]
WORDS = [*FILLERS, *(word for words in MOODS.values() for word in words)]
MARKUP = "<script>window.ran=1</script> $x_{ \N{PILE OF POO}"
ODD_LABELS = {"negative": "=$\\no_{$ <b>\N{THUMBS DOWN SIGN}", "positive": "[50%] & {{7*7}} |é*"}
FAMILIES = ["bert", "roberta", "distilbert", "xlnet", "gpt2"]


def invented_rows(count=300, classes=("negative", "positive"), seed=0):
    """Distinct texts, in each of which one word gives the class away."""
    draw, rows = random.Random(seed), {}
    while len(rows) < count:
        label = classes[len(rows) % len(classes)]
        words = [*draw.choices(FILLERS, k=draw.randint(2, 9)), draw.choice(MOODS[label])]
        draw.shuffle(words)
        rows.setdefault(" ".join(words), label)
    return list(rows.items())


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


def save_tiny_model(family, folder, kind=hf.AutoModel):
    tokenizer = _tokenizer(family)
    size = {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
    bert = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    shapes = {
        "bert": bert | {"intermediate_size": 32, "max_position_embeddings": 64},
        "roberta": bert | {"intermediate_size": 32, "max_position_embeddings": 64},
        "distilbert": {"dim": 16, "n_layers": 2, "n_heads": 2, "hidden_dim": 32},
        "xlnet": {"d_model": 16, "n_layer": 2, "n_head": 2, "d_head": 8, "d_inner": 32},
        "gpt2": {"n_embd": 16, "n_layer": 2, "n_head": 2, "n_inner": 32},
    }
    config = hf.AutoConfig.for_model(family, **size, **shapes[family])
    model = kind.from_config(config)
    # Drawn here, so that the stored loss curve does not depend on how transformers initialises.
    generator = torch.Generator().manual_seed(0)
    for name, parameter in sorted(model.named_parameters()):
        if parameter.ndim >= 2:
            bound = 0.02 if "embed" in name else 0.3
            parameter.data.uniform_(-bound, bound, generator=generator)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def _tokenizer(family):
    def numbered(*tokens):
        return {token: index for index, token in enumerate(tokens)}

    symbols = sorted(ByteLevel.alphabet())
    if family == "roberta":
        vocabulary = numbered("<s>", "<pad>", "</s>", "<unk>", "<mask>", *symbols)
        return hf.RobertaTokenizer(vocab=vocabulary, merges=[])
    if family == "gpt2":
        return hf.GPT2Tokenizer(vocab=numbered("<|endoftext|>", *symbols), merges=[])
    if family == "xlnet":
        special = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>"]
        pieces = [*special, *(f"▁{word}" for word in WORDS), "▁", *string.ascii_lowercase]
        return hf.XLNetTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    return hf.BertTokenizer(vocab=numbered("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS))
