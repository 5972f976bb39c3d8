"""Telling example dialogue from prose, and what is said from what is acted."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

_CHAT_BREAK = re.compile(r"<start>|\bEND_OF_DIALOG\b", re.IGNORECASE)
_NOTATION = re.compile(r"\s*\[[^\]\n]*[:=(]")
_ACTION = re.compile(r"(?<![*\w])\*([^*\s][^*\n]*+)\*(?!\*)")
_QUOTED = re.compile(r'["“„]([^"“”„]*+)["”“]')
_FENCE = "```"


@dataclass
class Turn:
    by_user: bool
    lines: list[str]

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()


@dataclass
class Script:
    prose: str = ""
    exchanges: list[tuple[str, str]] = field(default_factory=list)
    """What the user says and the reply, in order. The first is empty where the character speaks unasked."""


class DialogueReader:
    def __init__(self, *names: str) -> None:
        character = "|".join([r"\{\{char\}\}|<bot>|<char>", *(re.escape(name) for name in names if name)])
        self._speaker = re.compile(
            rf"\s*+(?:\*\*)?(?:(?:{character})|(?P<user>\{{\{{user\}}\}}|<user>|you|user|\{{\{{random_user_\d+\}}\}}))"
            r"(?::\*\*(?=\s)|(?:\*\*)? ?[:：])",
            re.IGNORECASE,
        )

    def read(self, text: str, *, among_prose: bool) -> Script:
        """Among prose, "{{char}}: tall, kind" is a description, and a blank line ends the last reply."""
        prose: list[str] = []
        exchanges: list[tuple[str, str]] = []
        for number, chat in enumerate(_CHAT_BREAK.split(text)):
            lines = chat.split("\n")
            speakers = [self._speaker.match(line) for line in lines]
            roles = [bool(speaker["user"]) for speaker in speakers if speaker]
            if among_prose and number == 0 and (True, False) not in pairwise(roles):
                prose += lines
            else:
                exchanges += _pairs(_turns(lines, speakers, prose, among_prose), prose)
        return Script("\n".join(prose).strip(), exchanges)


def spoken(text: str) -> str:
    """The text without stage directions and narration; all of it if nothing would be left."""
    parts = text.split(_FENCE)
    parts[::2] = [re.sub(r" {2,}", " ", _ACTION.sub(_keep_emphasis, part)) for part in parts[::2]]
    speech = _FENCE.join(parts).strip()
    quoted = " ".join(re.sub(",$", ".", part.strip()) for part in _QUOTED.findall(speech))
    if len(parts) == 1 and _QUOTED.match(speech) and len(quoted) > len(speech) / 4:
        speech = quoted
    return speech if any(map(str.isalnum, speech)) else text


def _keep_emphasis(action: re.Match[str]) -> str:
    before = action.string[max(0, action.start() - 2) : action.start()].strip()
    return action[1] if before[-1:].isalnum() and action[1].count(" ") < 2 else ""


def _turns(lines: list[str], speakers: list[re.Match[str] | None], prose: list[str], among_prose: bool) -> list[Turn]:
    """Lines that belong to no turn go to `prose`."""
    last_speaker = max((number for number, speaker in enumerate(speakers) if speaker), default=0)
    turns: list[Turn] = []
    current, in_code = prose, False
    for number, (line, speaker) in enumerate(zip(lines, speakers, strict=True)):
        if speaker and not in_code:
            current = [line[speaker.end() :]]
            turns.append(Turn(bool(speaker["user"]), current))
        else:
            if not in_code and (_NOTATION.match(line) or (among_prose and not line and number > last_speaker)):
                current = prose
            current.append(line)
        in_code ^= line.count(_FENCE) % 2 == 1
    return [turn for turn in turns if turn.text]


def _pairs(turns: list[Turn], prose: list[str]) -> list[tuple[str, str]]:
    """What the user says last, with no reply, goes to `prose`."""
    pairs: list[tuple[list[str], list[str]]] = []
    for turn in turns:
        if not pairs or (pairs[-1][1] and (turn.by_user or not pairs[-1][0])):
            pairs.append(([], []))
        pairs[-1][0 if turn.by_user else 1].append(turn.text)
    prose += [f"{{{{user}}}}: {' '.join(said)}" for said, reply in pairs if not reply]
    return [("\n".join(said), "\n".join(reply)) for said, reply in pairs if reply]
