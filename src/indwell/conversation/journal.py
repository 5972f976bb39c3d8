"""One conversation's turns on their way into memory, and back out after a restart."""

import asyncio
from dataclasses import dataclass, field

from indwell.conversation.history import MAX_ENTRIES, Entry, new_id
from indwell.errors import IndwellError
from indwell.memory.distilling import distil
from indwell.memory.library import Library
from indwell.memory.records import Author, Record, checked_text
from indwell.memory.service import Memory


@dataclass
class Journal:
    memory: Memory
    character: str
    speakers: dict[Author, str]
    conversation: str = field(default_factory=lambda: new_id("conv"))
    story: bool = False
    fault: IndwellError | None = None
    """Why the last turn is not stored."""
    _writing: asyncio.Future[None] | None = None

    async def resume(self) -> list[Entry]:
        def read(library: Library) -> list[Entry]:
            store = library.store
            self.conversation, self.story = store.conversation_of(self.character) or (self.conversation, False)
            latest = "conversation = ? AND kind = 'turn' AND NOT dropped ORDER BY row DESC LIMIT ?"
            turns = store.find(latest, self.conversation, MAX_ENTRIES)[::-1]
            turns.sort(key=lambda turn: turn.moment)  # A merge adds turns out of order.
            used = {each.key: each.text for each in store.with_keys([key for turn in turns for key in turn.sources])}
            return [_entry(turn, used) for turn in turns]

        return await self.memory.peek(read)

    async def open(self) -> None:
        """Make this the conversation that a restart resumes."""
        await self.memory.peek(self._open)

    def save(self, entry: Entry, text: str, *, dropped: bool = False) -> None:
        """Saving an entry again replaces it, unless it has been forgotten meanwhile."""
        role: Author = "assistant" if entry.role == "assistant" else "user"
        turn = Record(
            "turn",
            text.strip() and checked_text(text),
            entry.key,
            entry.id,
            self.speakers[role],
            role,
            entry.time,
            self.conversation,
            self.character,
            entry.body,
            tuple(entry.used),
            story=self.story,
            interrupted=entry.interrupted,
            dropped=dropped,
        )

        def write(library: Library) -> None:
            if not library.store.conversation_of(self.character):
                self._open(library)
            if not turn.text or library.store.forgotten([turn.key, *turn.sources]):
                library.write(forget=[stored.key for stored in library.store.with_keys([turn.key])])
            else:
                library.write([turn])
                library.changes.texts.pop(turn.key, None)  # The conversation may have cut it shorter still since.
            if role == "assistant":
                distil(library, live_only=True)

        self._writing = self.memory.run(write)
        self._writing.add_done_callback(self._note_outcome)

    async def written(self) -> IndwellError | None:
        """Wait until all that was saved is on the disk, or say why it is not."""
        if self._writing:
            await asyncio.wait([self._writing])
        return self.fault

    def _open(self, library: Library) -> None:
        library.store.begin_conversation(self.character, self.conversation, story=self.story)

    def _note_outcome(self, writing: asyncio.Future[None]) -> None:
        try:
            writing.result()
            self.fault = None
        except IndwellError as error:
            self.fault = error


def _entry(turn: Record, texts: dict[str, str]) -> Entry:
    used = {key: texts[key] for key in turn.sources if key in texts}
    role = "assistant" if turn.role == "assistant" else "user"
    return Entry(role, turn.text, turn.id, turn.interrupted, turn.key, turn.time or turn.moment, turn.body, used)  # type: ignore[arg-type]
