"""Light cleaning: HTML entities, mojibake, links, user names and white space.

An export's card has these functions' source, so each stands alone.
"""

import re
import unicodedata

import ftfy


def entities(text: str) -> str:
    """`&lt;3` to `<3`, however often it was escaped."""
    # Unlike html.unescape, this needs the semicolon, and so leaves `this&nothing` alone.
    while (unescaped := ftfy.fixes.unescape_html(text)) != text:
        text = unescaped
    return text


def encoding(text: str) -> str:
    """`cafÃ©` to `café`."""
    return text if text.isascii() else unicodedata.normalize("NFC", ftfy.fix_encoding(text))


def urls(text: str) -> str:
    """Punctuation at a link's end belongs to the sentence."""
    link = r"(?i)(?:https?://|(?<!\w)www\.(?=[\w-]+\.\w))\S*[^\s.,;:!?'\")\]]"
    return re.sub(link, "<url>", text) if "://" in text or "www." in text.lower() else text


def users(text: str) -> str:
    """An `@` right after a letter belongs to an e-mail address."""
    return re.sub(r"@(?<!\w@)\w+", "<user>", text) if "@" in text else text


def bertweet_tags(text: str) -> str:
    """Replace the tags for users and links by those that BERTweet was pretrained with."""
    return text.replace("<user>", "@USER").replace("<url>", "HTTPURL")


def whitespace(text: str) -> str:
    return " ".join(text.split())
