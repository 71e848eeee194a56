"""Time and memory of splitting and cleaning millions of tweets, and of their bag of words.

The rows are not real tweets: each joins halves of two real ones. Some get a typo or a new hashtag,
so that new words keep coming, as they do in real data. Else caches would flatter the result.
"""

import csv
import json
import random
import subprocess
import sys
import time
import warnings
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil

from winning_tickets.cleaning.english import pair_counts, word_counts
from winning_tickets.config.study import Config
from winning_tickets.internals.text_apis import ekphrasis_slang
from winning_tickets.plan.study import Study

TYPO_SHARE = 0.15
HASHTAG_SHARE = 0.03
EKPHRASIS_ROWS = 500_000


def recombined(tweets: dict[str, list[list[str]]], rows: int) -> Iterator[tuple[str, str]]:
    draw, seen = random.Random(0), set()
    while len(seen) < rows:
        label = draw.choice(list(tweets))
        first, second = draw.choices(tweets[label], k=2)
        words = first[: (len(first) + 1) // 2] + second[(len(second) + 1) // 2 :]
        if draw.random() < TYPO_SHARE:
            word = words[place := draw.randrange(len(words))]
            cut = draw.randrange(len(word))
            words[place] = word[:cut] + draw.choice("abcdefghijklmnopqrstuvwxyz") + word[cut + 1 :]
        if draw.random() < HASHTAG_SHARE:
            words.append("#" + "".join(filter(str.isalpha, draw.choices(words, k=3))).lower())
        if (key := hash(" ".join(words).casefold())) not in seen:
            seen.add(key)
            yield " ".join(words), label


def measure(folder: Path, target: str, config: dict) -> tuple[float, float]:
    """The seconds of the whole command, and the most GB that all its processes held together."""
    (folder / "config.yaml").write_text(json.dumps(config))
    command = [Path(sys.executable).with_name("winning-tickets"), "run", target, "--cores", "2"]
    start, peak = time.perf_counter(), 0
    with (folder / "output.txt").open("w") as output:
        run = psutil.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        while run.poll() is None:
            with suppress(psutil.Error):
                processes = [run, *run.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in processes))
            time.sleep(0.1)
    if run.returncode:
        sys.exit((folder / "output.txt").read_text())
    return time.perf_counter() - start, peak / 1e9


def ekphrasis_pace(file: Path) -> float:
    """Rows a second, for the steps of `social` that it has: no emoji, no mending the encoding."""
    from ekphrasis.classes.preprocessor import TextPreProcessor
    from ekphrasis.classes.tokenizer import SocialTokenizer
    from ekphrasis.dicts.emoticons import emoticons

    def counts(_corpus: str, words: int) -> dict[str, float]:
        return word_counts() if words == 1 else pair_counts()

    with (
        warnings.catch_warnings(action="ignore"),
        patch("ekphrasis.classes.segmenter.read_stats", counts),
        patch("ekphrasis.classes.spellcorrect.read_stats", counts),
    ):
        processor = TextPreProcessor(
            normalize=["url", "user"],
            annotate={"elongated", "emphasis", "repeated"},
            unpack_hashtags=True,
            unpack_contractions=True,
            tokenizer=SocialTokenizer().tokenize,
            dicts=[emoticons, ekphrasis_slang()],
        )
    with file.open(newline="", encoding="utf-8") as rows:
        texts = [row["text"] for row in islice(csv.DictReader(rows), EKPHRASIS_ROWS)]
    start = time.perf_counter()
    for text in texts:
        processor.pre_process_doc(text)
    return len(texts) / (time.perf_counter() - start)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("positive", type=Path, help="tweets, one a line")
    parser.add_argument("negative", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[250_000, 1_000_000, 2_500_000])
    parser.add_argument("--cleanings", nargs="*", default=["light", "social", "paper"])
    parser.add_argument("--misspellings", type=Path, help="as word_lists.misspellings")
    args = parser.parse_args()
    files = {"positive": args.positive, "negative": args.negative}
    tweets = {
        label: [words for line in file.read_text("utf-8").split("\n") if (words := line.split())]
        for label, file in files.items()
    }
    misspellings = args.misspellings and str(args.misspellings.absolute())
    config = {"data": {"path": "tweets.csv"}, "word_lists": {"misspellings": misspellings}}

    for rows in args.rows:
        with TemporaryDirectory() as name:
            folder, seconds = Path(name), {}
            with (folder / "tweets.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerow(["text", "label"])
                csv.writer(file).writerows(recombined(tweets, rows))
            jobs = {"splits": ("splits", config)}
            jobs |= {name: ("cleaned", config | {"cleanings": [name]}) for name in args.cleanings}
            if "light" in args.cleanings:
                settings = config | {"data": {"path": str(folder / "tweets.csv")}}
                study = Study.of(Config.check(settings | {"results": str(folder / "results")}))
                (bag,) = study.only_dataset.analyses.bags_of_words.values()
                jobs["bag"] = (f"results/{bag.folder}/{bag.MARKER}", config)
            for job, (target, settings) in jobs.items():
                seconds[job], peak = measure(folder, target, settings)
                print(f"{rows:>9,} rows  {job:<9} {seconds[job]:6.1f} s  {peak:.2f} GB", flush=True)
            if rows == max(args.rows) and "social" in seconds:
                ours, theirs = rows / seconds["social"], ekphrasis_pace(folder / "tweets.csv")
                print(f"Rows a second: social {ours:,.0f}, ekphrasis {theirs:,.0f}")


if __name__ == "__main__":
    main()
