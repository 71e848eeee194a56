"""The share of words that each step of `paper` changes in text that is spelt right, such as SST-2.

Each step is measured alone, on the text as it is.
"""

import json
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from winning_tickets.cleaning import jamspell_model, mitton, nltk_corpora
from winning_tickets.cleaning.cleanings import CLEANINGS, clean
from winning_tickets.cleaning.english import is_english
from winning_tickets.data.decoding import TextFile, in_memory


def changed_words(texts: list[str], cleaned: list[str]) -> Counter[str]:
    changed: Counter[str] = Counter()
    for before, after in zip(texts, cleaned, strict=True):
        changed.update(Counter(words(before)) - Counter(words(after)))
    return changed


def words(text: str) -> list[str]:
    return [chunk for chunk in text.split() if any(map(str.isalnum, chunk))]


def lines(path: Path) -> list[str]:
    return list(TextFile.checked(in_memory(path.read_bytes()), None).lines())


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("tsv", type=Path, nargs="+", help="with the text first, and no header")
    parser.add_argument("--misspellings", type=Path, required=True, help="Mitton's missp.dat")
    args = parser.parse_args()
    rows = [[line.split("\t")[0] for line in lines(file)] for file in args.tsv]
    # Else `n't` would count as a word.
    texts = list(clean((text for file in rows for text in file), ["rejoin"], {}))
    total = sum(len(words(text)) for text in texts)
    tables = {
        "misspellings": mitton.corrections(lines(args.misspellings)),
        "stop_words": nltk_corpora.stop_words(None),
        "lemmas": nltk_corpora.lemmas(None),
    }
    print(f"{total:,} words. JamSpell learns from {args.tsv[0]}.")
    with TemporaryDirectory() as folder:
        files = {name: Path(folder, name) for name in [*tables, "jamspell"]}
        for name, table in tables.items():
            files[name].write_text(json.dumps(table))
        jamspell_model.learn(rows[0], files["jamspell"])
        for step in CLEANINGS["paper"]:
            changed = changed_words(texts, list(clean(texts, [step], files)))
            listed = sum(count for word, count in changed.items() if is_english(word))
            most = " ".join(word for word, _ in changed.most_common(12))
            share = changed.total() / total
            print(f"{step:<15}{share:8.3%}{changed.total():7} ({listed} in the word list)  {most}")


if __name__ == "__main__":
    main()
