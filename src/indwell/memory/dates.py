"""The stretch of time that a question names."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

import regex

from indwell.languages.memory_words import Dates, Phrasing

_ISO = regex.compile(r"\b(\d{4})-(\d\d)(?:-(\d\d))?\b")
_YEAR = regex.compile(r"\b(?:19|20)\d\d\b")
_DAY_BEFORE = regex.compile(r"\b(\d\d?)(?:\p{L}{2}|\.)? (?:\p{L}{2} )?$")
_DAY_AFTER = regex.compile(r"\.? (\d\d?)(?:\p{L}{2})?\b")
_YEAR_AFTER = regex.compile(r"[,. ]+(?:\p{L}{2} )?((?:19|20)\d\d)\b")
_WORD = regex.compile(r"\p{L}+")
YEARS_BACK = 30
Span = tuple[date, date]
"""The first day, and the day after the last."""


@dataclass(frozen=True)
class Period:
    spans: list[Span]
    """Several when no year was named."""
    words: slice


def find_period(text: str, today: date, dates: Dates) -> Period | None:
    for reader in (_iso, _calendar, _relative, _year):
        with suppress(ValueError, OverflowError):  # The 31st of February, or a million years ago.
            if period := next(reader(text, today, dates), None):
                return period
    return None


def _iso(text: str, today: date, dates: Dates) -> Iterator[Period]:
    for found in _ISO.finditer(text):
        yield Period([_in_month(int(found[1]), int(found[2]), int(found[3] or 0))], slice(*found.span()))


def _year(text: str, today: date, dates: Dates) -> Iterator[Period]:
    for found in _YEAR.finditer(text):
        yield Period([_unit("year", date(int(found[0]), 1, 1), 0)], slice(*found.span()))


def _calendar(text: str, today: date, dates: Dates) -> Iterator[Period]:
    for month, name in enumerate(dates.months, 1):
        for found in name.finditer(text):
            (start, end), day = found.span(), 0
            if before := _DAY_BEFORE.search(text, 0, start):
                start, day = before.start(), int(before[1])
            elif dates.month_first and (after := _DAY_AFTER.match(text, end)):
                end, day = after.end(), int(after[1])
            if year := _YEAR_AFTER.match(text, end):
                yield Period([_in_month(int(year[1]), month, day)], slice(start, year.end()))
            elif day or any(map(dates.before_month.fullmatch, text[:start].split()[-1:])):
                years = range(today.year - YEARS_BACK, today.year + 1)
                yield Period([_in_month(each, month, day) for each in years], slice(start, end))


def _relative(text: str, today: date, dates: Dates) -> Iterator[Period]:
    for days, name in enumerate(dates.days_ago):
        for found in name.finditer(text):
            yield Period([_unit("day", today, days)], slice(*found.span()))
    for found in dates.ago.finditer(text):
        count = int(found["count"]) if found["count"].isdecimal() else _position(dates.numbers, found["count"])
        if count and (unit := _unit_named(found["unit"], dates)):
            yield Period([_unit(unit, today, count)], slice(*found.span()))
    for first, second in pairwise(_WORD.finditer(f"a {text}")):
        last = bool(dates.last.fullmatch(first[0]))
        qualified = last or dates.this.fullmatch(first[0])
        words = slice((first if qualified else second).start() - 2, second.end() - 2)
        if weekday := _position(dates.weekdays, second[0]):
            days = (today.weekday() - weekday + 1) % 7
            yield Period([_unit("day", today, days or 7 * last)], words)
        elif qualified and (unit := _unit_named(second[0], dates)):
            yield Period([_unit(unit, today, last)], words)


def _position(names: Sequence[Phrasing], word: str) -> int:
    return next((position for position, name in enumerate(names, 1) if name.fullmatch(word)), 0)


def _unit_named(word: str, dates: Dates) -> str | None:
    return next((unit for unit, name in dates.units.items() if name.fullmatch(word)), None)


def _in_month(year: int, month: int, day: int) -> Span:
    first = date(year, month, 1)
    return _unit("day", first, 1 - day) if day else _unit("month", first, 0)


def _unit(unit: str, today: date, back: int) -> Span:
    """The day, weekend, week, month or year that lies `back` of them before today's."""
    monday = today - timedelta(today.weekday() + 7 * back)
    match unit:
        case "day":
            return today - timedelta(back), today - timedelta(back - 1)
        case "weekend":
            return monday + timedelta(5), monday + timedelta(7)
        case "week":
            return monday, monday + timedelta(7)
        case "month":
            months = 12 * today.year + today.month - 1 - back
            return date(months // 12, months % 12 + 1, 1), date((months + 1) // 12, (months + 1) % 12 + 1, 1)
    return date(today.year - back, 1, 1), date(today.year - back + 1, 1, 1)
