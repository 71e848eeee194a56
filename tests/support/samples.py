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
# It keeps the smallest weights, which no built-in criterion does.
OWN_CRITERION = """\
def score(context):
    return {name: -weight.abs() for name, weight in context.weights.items()}
"""
FAMILIES = ["bert", "roberta", "distilbert", "xlnet", "gpt2"]
CUT_FAMILIES = ["bert", "roberta", "distilbert", "xlm-roberta", "electra"]
OTHER_FAMILIES = ["albert", "bart", "bertweet", "deberta-v2", "electra", "llama", "modernbert"]
OTHER_FAMILIES += ["mpnet", "t5", "xlm-roberta"]
_BART = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
_SENTENCEPIECE = {
    "albert": ("AlbertTokenizer", "<pad> <unk> [CLS] [SEP] [MASK]"),
    "deberta-v2": ("DebertaV2Tokenizer", "[PAD] [CLS] [SEP] [UNK] [MASK]"),
    "t5": ("T5Tokenizer", "<pad> </s> <unk>"),
    "xlm-roberta": ("XLMRobertaTokenizer", "<s> <pad> </s> <unk> <mask>"),
    "xlnet": ("XLNetTokenizer", "<unk> <s> </s> <cls> <sep> <pad> <mask>"),
}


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
    tokenizer = _save_bertweet_tokenizer(folder) if family == "bertweet" else _tokenizer(family)
    size = {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
    bert = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    shapes = {
        "bert": bert | {"intermediate_size": 32, "max_position_embeddings": 64},
        "roberta": bert | {"intermediate_size": 32, "max_position_embeddings": 64},
        "distilbert": {"dim": 16, "n_layers": 2, "n_heads": 2, "hidden_dim": 32},
        "xlnet": {"d_model": 16, "n_layer": 2, "n_head": 2, "d_head": 8, "d_inner": 32},
        "gpt2": {"n_embd": 16, "n_layer": 2, "n_head": 2, "n_inner": 32},
    }
    ends = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
    stacks = {f"{stack}_{name}": n for stack in ("encoder", "decoder") for name, n in _BART.items()}
    shapes |= {
        "albert": shapes["bert"] | {"embedding_size": 8},
        "bart": {"d_model": 16, "max_position_embeddings": 64, **stacks, **ends},
        "bertweet": shapes["roberta"] | {"tokenizer_class": "BertweetTokenizer"},
        "electra": shapes["bert"] | {"embedding_size": 8},
        "t5": {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2, **ends}
        | {"decoder_start_token_id": tokenizer.pad_token_id},
    }
    shape = shapes.get(family, shapes["bert"])
    config = hf.AutoConfig.for_model(family.replace("bertweet", "roberta"), **size, **shape)
    model = kind.from_config(config)
    # Drawn here, so that the stored loss curve does not depend on how transformers initialises.
    generator = torch.Generator().manual_seed(0)
    for name, parameter in sorted(model.named_parameters()):
        if parameter.ndim >= 2:
            bound = 0.02 if "embed" in name else 0.3
            parameter.data.uniform_(-bound, bound, generator=generator)
    model.save_pretrained(folder)
    if family != "bertweet":
        tokenizer.save_pretrained(folder)
    return folder


def _save_bertweet_tokenizer(folder):
    """In the form of the original, which `save_pretrained` does not write."""
    merges = [
        f"{word[:end]} {word[end]}{'</w>' if end == len(word) - 1 else ''}"
        for word in WORDS
        for end in range(1, len(word))
    ]
    pieces = [*WORDS, *(letter + end for letter in string.ascii_lowercase for end in ("", "@@"))]
    for name, lines in {"vocab.txt": pieces, "bpe.codes": merges}.items():
        (folder / name).write_text("".join(f"{line} 1\n" for line in dict.fromkeys(lines)))
    return hf.BertweetTokenizer(str(folder / "vocab.txt"), str(folder / "bpe.codes"))


def _tokenizer(family):
    def numbered(*tokens):
        return {token: index for index, token in enumerate(tokens)}

    symbols = sorted(ByteLevel.alphabet())
    if family in ("roberta", "bart"):
        vocabulary = numbered("<s>", "<pad>", "</s>", "<unk>", "<mask>", *symbols)
        return hf.RobertaTokenizer(vocab=vocabulary, merges=[])
    if family in ("gpt2", "llama"):
        return hf.GPT2Tokenizer(vocab=numbered("<|endoftext|>", *symbols), merges=[])
    if family in _SENTENCEPIECE:
        kind, special = _SENTENCEPIECE[family]
        pieces = [*special.split(), *(f"▁{word}" for word in WORDS), "▁", *string.ascii_lowercase]
        return getattr(hf, kind)(vocab=[(piece, -1.0) for piece in pieces])
    return hf.BertTokenizer(vocab=numbered("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS))
