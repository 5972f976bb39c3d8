"""Reading requests for a body that is only a head. The utterances are model-labelled."""

import pytest

from indwell.bodies.actions import Step, by_name
from indwell.bodies.ainekio.repertoire import Declared, actions_of
from indwell.bodies.reachy.repertoire import ACTIONS
from indwell.bodies.words import Phrasebook, Reader, Request, Unable, stop_in
from indwell.languages import shipped_languages

HEAD = list(ACTIONS.values())
LEGS = list(actions_of(Declared()).values())
NEEDED = {"look_toward": {"direction": "down"}, "emotion": {"emotion": "sad"}, "look": {"yaw": -20, "pitch": 5}}


def reader(actions=HEAD):
    return Reader(actions, {"reachy": "Reachy"}, "Mira", "en")


def brief(request):
    values = (
        [step.name, *(each if isinstance(each, str) else f"{each:g}" for each in step.args.values())]
        for step in request.steps
    )
    return ", ".join(map(" ".join, values))


def each(table):
    return [text.strip() for text in table.split("|")]


CLEAR = {
    "Turn your head to the right.": "look_toward right",
    "Could you look up for me?": "look_toward up",
    "Look up, Reachy.": "look_toward up",
    "Look straight ahead.": "look_toward front",
    "Turn left.": "look_toward left",
    "Look around.": "look_around",
    "Look at me.": "follow_face",
    "Stop following me.": "ignore_face",
    "Show me that you're happy.": "emotion happy",
    "Act surprised.": "emotion surprised",
    "Nod.": "nod",
    "Shake your head.": "shake_head",
    "Go to sleep.": "nap",
    "Wake up!": "wake",
    "Look left, then right.": "look_toward left, look_toward right",
    "Look up and then nod.": "look_toward up, nod",
    "Look 20 degrees to the left.": "look 20 0",
    "Look right by forty-five degrees.": "look -45 0",
    "Look up 10° and 30° to the right": "look -30 -10",
    "Dreh den Kopf nach links und dann nach rechts.": "look_toward left, look_toward right",
    "Schau 15 Grad nach oben.": "look 0 -15",
    "Hör bitte auf, mich anzustarren.": "ignore_face",
    "Nick mal.": "nod",
    "Mach ein Nickerchen.": "nap",
}
PROPOSED = {
    "Can you look down?": "look_toward down",
    "Look 200 degrees to the right.": "look -120 0",
    "Follow me.": "follow_face",
    "Go to bed.": "nap",
    "Und Nick.": "nod",
    "I'd like you to raise your gaze to the lamp": "look_toward up",
    "Lass mal den Blick schweifen": "look_around",
}
TALK = """Look up the weather. | Look it up. | Look up sugar. | Could you look up, um, the train times?
| Could you look up... | Look, I told you. | Look, right. | Look right now! | You look happy. | Look right, I'm tired.
| I'm going to sleep. | Let's go to sleep. | Wake me up at seven. | I can't wake up in the morning. | Do you follow me?
| Follow me? | Look at this. | What do you see? | Look at my shirt. | Don't look left. | She said look up.
| Never stop following me. | Why did you look down? | Schau dir das an. | Schlaf gut.
| Look at me go! | Bist du traurig?"""


@pytest.mark.parametrize(("text", "steps"), [*CLEAR.items(), *PROPOSED.items()])
def test_a_command_is_clear_only_beyond_doubt(text, steps):
    request = reader().read(text) or reader().guess(text, None)
    assert (brief(request), request.clear) == (steps, text in CLEAR)
    assert not stop_in(text, moving=False)


@pytest.mark.parametrize("text", each(TALK))
def test_everyday_words_cost_no_question_and_no_closer_look(text):
    assert reader().read(text) is None and not reader().might_ask(text)


@pytest.mark.parametrize("frame", each("""don't {} | "{}" | she said, {} | if it rains, {} | {} tomorrow | nicht {}"""))
def test_no_negated_quoted_or_postponed_command_is_clear(frame):
    assert not [text for text in CLEAR if getattr(reader().read(frame.format(text)), "clear", False)]


@pytest.mark.parametrize("text", ["Walk forward.", "Wave.", "Turn around."])
def test_what_a_head_cannot_do_is_refused(text):
    assert reader().read(text) == Unable("cannot", "en")


@pytest.mark.parametrize("text", ["Stop dancing.", "Stop shaking your head.", "Hör auf zu nicken."])
def test_stopping_a_move_is_a_stop(text):
    assert stop_in(text, moving=False)


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("Turn left, then right.", "turn left 1, turn right 1"),
        ("Look left, then right.", "look_toward left, look_toward right"),
        ("Look up and then to the left.", "look_toward up, look_toward left"),
    ],
)
def test_beside_a_body_with_legs_each_keeps_its_words(text, steps):
    request = reader(HEAD + LEGS).read(text)
    assert (brief(request), request.clear) == (steps, True)


def test_a_body_that_lacks_an_everyday_action_leaves_its_words_alone():
    without_angles = reader([ACTIONS["look_toward"], ACTIONS["nap"]])
    assert without_angles.read("Wake up!") is None
    rounded = Request((Step("look_toward", {"direction": "left"}),), None, False, "en")
    assert without_angles.read("Look 20 degrees to the left.") == rounded
    assert brief(reader(LEGS).guess("Go to sleep.", None)) == "rest"


def test_no_model_chooses_an_angle_since_the_text_would_lose_its_sign():
    assert {"look", "welcome"}.isdisjoint(tool["function"]["name"] for tool in reader().tools())
    assert reader().from_model("swing 20 degrees to the right", [Step("look", {"yaw": -20})]) is None


def test_a_guessed_angle_keeps_its_sign():
    assert brief(reader([ACTIONS["look"]]).guess("Please be a sport and look 20 degrees right", None)) == "look -20 0"


def test_angles_and_abilities_are_worded():
    english, german = Phrasebook("en"), Phrasebook("de")
    assert english.doing([Step("look", NEEDED["look"])], ACTIONS) == "look 20 degrees to the right and 5 degrees down"
    assert german.doing([Step("look", {"pitch": -12.5})], ACTIONS) == "12.5 Grad nach oben schauen"
    assert english.doing([Step("look")], ACTIONS) == "look straight ahead"
    assert english.abilities(HEAD) == "turn my head, look around, dance, show a feeling, nod, shake my head and more"


@pytest.mark.parametrize("language", shipped_languages())
def test_each_button_has_a_label_of_its_own(language):
    assert len(set(map(Phrasebook(language).label, HEAD))) == len(HEAD)


@pytest.mark.parametrize("language", shipped_languages())
def test_the_echo_of_its_own_words_neither_moves_nor_stops_it(language):
    book = Phrasebook(language)
    for action in HEAD:
        move = book.doing([Step(action.name, NEEDED.get(action.name, {}))], by_name(HEAD))
        for text in (book.phrases.will.format(move=move), book.phrases.ask.format(move=move)):
            assert not stop_in(text, moving=True), text
            assert not getattr(reader().read(text), "clear", False), text
