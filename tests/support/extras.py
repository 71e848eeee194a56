"""What some tests need beside pip. They skip without it, unless CI requires it."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import nltk
import pytest

# Invented, in Mitton's format.
MISSPELLINGS = (
    "$laugh\nlove\nlaugth\n$receive\nrecieve 3\n\n$a_lot\nalott\n$tried\ntride\n$tripe\ntride\n"
)


def _needs(present, reason):
    return pytest.mark.skipif(not present and "REQUIRE_EXTRAS" not in os.environ, reason=reason)


NLTK_DATA = next(
    (
        Path(root)
        for root in nltk.data.path
        if all(any(Path(root).glob(f"corpora/{name}*")) for name in ("stopwords", "wordnet"))
    ),
    None,
)
needs_corpora = _needs(NLTK_DATA, "needs NLTK's stopwords and wordnet; point NLTK_DATA at them")
needs_jamspell = _needs(find_spec("jamspell"), "needs JamSpell; `make jamspell` builds it")
needs_latex = _needs(shutil.which("pdflatex"), "needs pdflatex, with booktabs and graphicx")
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
needs_chromium = _needs(CHROMIUM, "needs Chromium")
OLDEST = Path(sys.prefix, "oldest")
needs_oldest = _needs(OLDEST.is_dir(), "needs the oldest libraries; `make oldest` installs them")
