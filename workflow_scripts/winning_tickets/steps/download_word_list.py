"""Fetch a word list, or take it from the config's path, and store it for its cleaning step."""

from pathlib import Path

from winning_tickets.artifacts.inputs import WordList
from winning_tickets.cleaning import jamspell_model, mitton, nltk_corpora
from winning_tickets.data.decoding import TextFile, in_memory
from winning_tickets.errors import UserError
from winning_tickets.files import Json, write_bytes, write_json
from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.sources import word_list_source


def make(_launch: Launch, word_list: WordList, folder: Path) -> Json:
    if word_list.path is None:
        return _write(word_list.name, None, folder / word_list.file)
    path = Path(word_list.path).expanduser()
    source = word_list_source(path)
    try:
        if source is None or source.sha256 != word_list.sha256:
            raise UserError("It is gone, or has changed since the start. Put it back.")
        return _write(word_list.name, path, folder / word_list.file)
    except (UserError, IsADirectoryError) as error:
        raise UserError(f"word_lists: {path}: {error}") from None


def _write(name: str, path: Path | None, target: Path) -> Json:
    match name:
        case "misspellings":
            content = path.read_bytes() if path else mitton.fetch()
            table = mitton.corrections(TextFile.checked(in_memory(content), None).lines())
        case "stop_words":
            table = nltk_corpora.stop_words(path)
        case "lemmas":
            table = nltk_corpora.lemmas(path)
        case _:
            assert path is not None
            # Copied, since JamSpell writes a cache beside the model when it first loads it.
            write_bytes(target, path.read_bytes())
            jamspell_model.jamspell(target)
            return {}
    write_json(target, table)
    return {"entries": len(table)}
