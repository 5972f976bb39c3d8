"""A memory on the real small models, driven without a server."""

from datetime import datetime
from functools import cache

from indwell.home import cache_folder
from indwell.languages.memory_words import load_memory_words
from indwell.memory import editing, formats
from indwell.memory.commands import command_in
from indwell.memory.distilling import distil
from indwell.memory.library import Library
from indwell.memory.merging import merge
from indwell.memory.obeying import obey
from indwell.memory.questions import question_in
from indwell.memory.recall import Asker, recall
from indwell.memory.records import Record, now
from indwell.models.encoders import Embedder, Reader
from indwell.models.store import Store


@cache
def small_models(language="en"):
    words, store = load_memory_words(language), Store(cache_folder())
    return Embedder(store.fetch(words.embedder), 2), words.reader and Reader(store.fetch(words.reader), 2)


def bytes_in(folder):
    return b"".join(path.read_bytes().lower() for path in folder.rglob("*") if path.is_file())


class Shelf:
    def __init__(self, folder, language="en"):
        folder.mkdir(exist_ok=True)
        (folder / "profile.toml").touch()
        self.folder, self.language, self.vault = folder, language, folder / "vault"
        self._last = Record("turn", "")
        self.open()

    def open(self):
        self.library = Library(self.folder, self.language, *small_models(self.language))
        self.library.sync_vault()

    def reopen(self):
        self.library.close()
        self.open()

    def say(self, *messages, reply="", **details):
        """Returns the engine's answer to the last, if it is a command."""
        for message in messages:
            command = command_in(message, self.library.lexicon.words)
            text = "Please forget that." if command and command.is_secret else message
            origin = {"time": now(), "conversation": "c", "character": "wren"} | details
            turn = Record("turn", text, role="user", **origin)
            self.library.write([turn, *([Record("turn", reply, role="assistant", **origin)] if reply else [])])
            answer = command and obey(self.library, command, turn.key, self._last.key).answer
            distil(self.library)
            self._last = turn
        return answer

    def ask(self, question, character="wren"):
        self.library.sync_vault()
        return recall(self.library, question_in(question, self.library.lexicon), Asker(character)).answer

    def take_in(self, name, content):
        merged = merge(self.library, formats.read_records(name, content.encode()))
        while distil(self.library) or self.library.indexer.backlog:
            self.library.indexer.embed_some(64)
        return merged

    def search(self, query, count=10):
        self.library.sync_vault()
        return [hit.record for hit in editing.search(self.library, query, count)]

    def texts(self, kind):
        self.library.sync_vault()
        return [record.text for record in self.library.store.find("kind = ? ORDER BY row", kind)]


def at(day):
    return datetime.combine(day, datetime.min.time()).replace(hour=12).astimezone()
