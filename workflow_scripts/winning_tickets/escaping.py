"""Keeping users' text from being read as a formula or as markup."""

import re
import unicodedata

_LATEX = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # Without braces, `[` or `*` at the start of a table row is an option of the `\\` before it.
    **{sign: f"{{{sign}}}" for sign in "[*"},
    "`": r"\`{}",
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "\N{MINUS SIGN}": "$-$",
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{DOWNWARDS ARROW}": r"$\downarrow$",
    "\N{DAGGER}": r"$^\dagger$",
    "\N{SUPERSCRIPT TWO}": "$^2$",
    "\N{HORIZONTAL ELLIPSIS}": r"\ldots{}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
}
# The characters that pdfLaTeX can typeset without any package.
_LATIN = re.compile("[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")
# A signed number as any locale writes it, with its marks for thousands, an exponent or a unit.
_NUMBER = re.compile(
    r" *[-+][$€£]?[.,]?\d+(?:[.,' \u00a0\u202f]\d+)*\.?(?:[eE][-+]?\d+)?[ \u00a0]?[%$€£]? *"
)


def as_spreadsheet_text(cell: str) -> str:
    """Prefix an apostrophe to a cell that a spreadsheet would run as a formula. Numbers stay."""
    return f"'{cell}" if re.match(r"\s*[-+=@]", cell) and not _NUMBER.fullmatch(cell) else cell


def as_markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$!]", r"\\\g<0>", printable(" ".join(text.split())))


def as_rst_text(text: str) -> str:
    """Escape for reStructuredText, and for Jinja, which Snakemake first runs over a caption."""
    return re.sub(r"[^A-Za-z0-9 ]", r"\\\g<0>", " ".join(text.split()))


def as_latex_text(text: str) -> str:
    latex = "".join(map(_latex_character, unicodedata.normalize("NFC", with_emoji_named(text))))
    return re.sub("-(?=-)", "-{}", latex)


def _latex_character(character: str) -> str:
    if character in _LATEX or _LATIN.match(character):
        return _LATEX.get(character, character)
    # XeLaTeX and LuaLaTeX accept any character. pdfLaTeX would fail, so it gets an ASCII fallback.
    base = unicodedata.normalize("NFD", character)[0]
    fallback = base if base.isascii() and base.isalpha() else f"U+{ord(character):04X}"
    return rf"\ifdefined\Umathchar {character}\else {fallback}\fi{{}}"


def printable(text: str) -> str:
    """Escape control characters, which could otherwise control a terminal or break an SVG."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def with_emoji_named(text: str) -> str:
    """Put the text on one line and replace emoji by their names, since print fonts lack them."""
    # Imported late, because `emoji` is slow to import and every command loads this module.
    import emoji

    return printable(emoji.demojize(" ".join(text.split())))
