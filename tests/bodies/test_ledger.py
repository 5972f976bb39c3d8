from hypothesis import given
from hypothesis import strategies as st

from indwell.bodies.ainekio.ledger import Ledger
from indwell.outcomes import Outcome

WALK = {"t": "intent", "name": "walk", "dir": "fwd", "steps": 10}


def test_a_long_walk_is_followed_for_as_long_as_it_runs():
    seq = (ledger := Ledger()).number(WALK, 0)
    assert ledger.reply({"t": "ack", "seq": seq}, 0) == [(seq, "acknowledged")]
    assert not any(ledger.overdue(second) for second in range(120))
    assert ledger.reply({"t": "done", "seq": seq}, 120) == [(seq, Outcome("completed"))]


def test_silence_is_unknown_and_a_late_word_is_evidence():
    seq = (ledger := Ledger()).number(WALK, 0)
    assert ledger.overdue(10) == [(seq, Outcome("unknown", "no_reply"))]
    assert ledger.reply({"t": "done", "seq": seq}, 70) == [(seq, Outcome("completed"))]


def test_the_acknowledgement_of_a_stop_says_nothing_of_earlier_commands():
    walk, stop = (ledger := Ledger()).number(WALK, 0), ledger.number({"t": "stop"}, 1)
    ledger.reply({"t": "ack", "seq": walk}, 1)
    assert ledger.reply({"t": "ack", "seq": stop}, 1) == [(stop, Outcome("completed"))]
    assert ledger.overdue(3) == [(walk, Outcome("unknown", "no_reply"))]


def test_a_refusal_after_the_start_is_a_failure():
    first, second = (ledger := Ledger()).number(WALK, 0), ledger.number(WALK, 0)
    ledger.reply({"t": "ack", "seq": first}, 0)
    refusals = [ledger.reply({"t": "nak", "seq": seq, "code": "unsafe"}, 0)[0][1] for seq in (first, second)]
    assert refusals == [Outcome("failed", "battery"), Outcome("rejected", "battery")]


@given(st.lists(st.tuples(st.integers(0, 4), st.sampled_from(["ack", "done", "nak", "cancelled", "send", "wait"]))))
def test_in_any_order_each_command_ends_once_and_completes_only_on_its_own_done(events):
    ledger, now, sent, done, news = Ledger(), 0, [], set(), []
    for seq, kind in events:
        if kind == "send":
            sent.append(ledger.number(WALK, now))
        elif kind == "wait":
            news += ledger.overdue(now := now + 4 * seq)
        else:
            news += ledger.reply({"t": kind, "seq": seq, "code": "stop" if kind == "cancelled" else "busy"}, now)
            done |= {seq} if kind == "done" and seq in sent else set()
    news += ledger.lost(battery_cut_off=False)
    for seq in sent:
        first, *later = [what.state for each, what in news if each == seq and what != "acknowledged"]
        assert not later or (first == "unknown" and len(later) == 1 and later != ["unknown"])
        assert "completed" not in [first, *later] or seq in done
