"""The utterances are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indwell.bodies.words import stop_in

FIRM = """stop | Please stop moving right now | Rex, halt! | hold still | Don’t move | no no stop you'll fall
| stop stop stop stop stop stop stop stop stop stop stop stop | Stopp! | Bleib bitte sofort stehen
| Hör auf zu laufen | oh gosh stop the table ends there | Stop it, you silly thing | Halt an, Schätzchen
| nope nope nope stop | Brakes, Rex, brakes! | can you not move for a sec | Rexy stop it | stop the worm"""
SOFT = (
    "whoa whoa whoa | That's far enough. | wait! | Hold on | cut it out | Warte mal | Das reicht | Whoa there, partner"
)
WHILE_MOVING = """the bus stop | I can't stop laughing | don't stop | Stop talking. | wait, what was that? | no | Stock!
| She yelled, stop | Whoa, that's cool | Das ist halt so | nein | Mind the edge! | Yikes! | you're going over | Huch!
| Tyres, brakes, oil | aborting | Bremsen sind teuer"""
NEVER = (
    "Good job | keep going | What is the weather? | I know | Sehr gut | tell me a joke | not bad | I went to the shop"
)


def each(table):
    return [text.strip() for text in table.split("|")]


@pytest.mark.parametrize(
    ("text", "strength"),
    [(text, rank) for rank, table in enumerate([NEVER, WHILE_MOVING, SOFT, FIRM]) for text in each(table)],
)
def test_the_less_is_moving_the_more_a_stop_must_mean_it(text, strength):
    states = [{"moving": True}, {"moving": False}, {"moving": False, "over_reply": True}]
    assert [bool(stop_in(text, names=["Rex"], **state)) for state in states] == [rank < strength for rank in range(3)]


def test_it_names_the_language():
    assert (stop_in("freeze", moving=False), stop_in("anhalten", moving=True)) == ("en", "de")


@given(st.text(), st.text())
def test_while_moving_a_stop_counts_anywhere(before, after):
    assert stop_in(f"{before} stop {after}", moving=True)
