"""Reading requests. The utterances are model-labelled."""

from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

from indwell.bodies.actions import Action, Arguments, Step, Wording, by_name
from indwell.bodies.ainekio.repertoire import STOCK_COMMANDS, Declared, actions_of
from indwell.bodies.words import (
    MAX_STEPS,
    Again,
    Answer,
    Inquiry,
    Named,
    Phrasebook,
    Reader,
    Request,
    Unable,
    false_motion_cases,
    stop_in,
)
from indwell.bodies.words.intuition import Move
from indwell.home import cache_folder
from indwell.languages import shipped_languages
from indwell.languages.action_words import load_examples, load_lexicon, load_speech
from indwell.models.encoders import Embedder
from indwell.models.store import Store

LANGUAGES = list(shipped_languages())
BODIES = {"ainekio-01": "Rex", "second": "Crab"}
STOCK = list(actions_of(Declared(camera_ready=True)).values())
CLIPS = [*STOCK_COMMANDS, *load_lexicon("en").actions, "run", "crawl", "tail_wag"]
FULL = list(
    actions_of(
        Declared(features=("walk_controls_v2", "run_gait_v1"), capabilities={"commands": CLIPS}, camera_ready=True)
    ).values()
)


def reader(actions=STOCK, language="en"):
    return Reader(actions, BODIES, "Mira", language)


def brief(request):
    return ", ".join(" ".join([step.name, *map(str, step.args.values())]) for step in request.steps)


CLEAR = {
    "Could you please take two steps back?": "walk backward 2",
    "can you walk for steps forwards": "walk forward 4",
    "Would you mind sitting down?": "sit",
    "Good job. Now sit.": "sit",
    "Go ahead, sit down.": "sit",
    "Sit, sit, sit!": "sit",
    "Mira, can you waive for me?": "wave",
    "turn left, then sit": "turn left 1, sit",
    "Turn left and then right": "turn left 1, turn right 1",
    "wave twice": "wave, wave",
    "Step back three times": "walk backward 3",
    "do the crab": "crab",
    "Show me a happy face": "face happy",
    "lie down": "rest",
    "Könntest du bitte zwei Schritte rückwärts gehen?": "walk backward 2",
    "Dreh dich nach rechts und setz dich dann hin": "turn right 1, sit",
    "Winkst du mal?": "wave",
    "Go forward five steps for me, sweetheart.": "walk forward 5",
    "If it's not too much bother, could you lie down?": "rest",
    "First a push-up, then play dead.": "pushup, dead",
    "Would you demonstrate the crab?": "crab",
    "gimme five steps in reverse": "walk backward 5",
    "do a pushup followed by a lil dance": "pushup, dance",
    "go back six steps n lay down": "walk backward 6, rest",
    "stand up turn left and wave": "stand, turn left 1, wave",
}
PROPOSED = {
    "Can you dance?": "dance",
    "Sit?": "sit",
    "walk twenty-five steps": "walk forward 10",
    "take a few steps back": "walk backward 3",
    "walk forward two meters": "walk forward 2",
    "turn around": "turn left 4",
    "Rest.": "rest",
    "You look tired. Have a seat.": "sit",
    "turn left, no, right": "turn right 1",
    "Stand back": "walk backward 1",
    "Sit down and": "sit",
    "wave nine times": "wave, wave, wave, wave, wave",
    "Kannst du tanzen?": "dance",
    "worm then shake then neutral": "worm, shake, neutral",
    "Start with the freaky move and end on a bow.": "freaky, bow",
    "Take a bow, dance first": "dance, bow",
    "Sit down, but first wave": "wave, sit",
    "sit down stand up": "sit, stand",
    "Start walking": "walk forward 1",
    "The worm, please": "worm",
    "Sit down, honey": "sit",
}
NO_REQUEST = """Nice wave! | Good point. | Right. | No dance | *wave* | walk -3 steps | walk 2.5 steps
| Sit down, no, wait | When I say go, walk | Sit in five minutes | She said, sit down | Rex sit, Crab wave | Spring.
| Let's move forward | My dog knows sit, stand, and shake | Kannst du das mal vormachen? | Wenn ich pfeife, komm her
| so cute | Love the worm | Love dance | Stand up for the viewers | Tyler, sit down | Kids, wave to Grandma"""


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(("text", "steps"), [*CLEAR.items(), *PROPOSED.items()])
def test_a_command_is_clear_only_beyond_doubt(text, steps, language):
    request = reader(language=language).read(text)
    assert (brief(request), request.clear) == (steps, text in CLEAR)


@pytest.mark.parametrize("text", NO_REQUEST.split("|"))
def test_talk_about_moves_is_no_request(text):
    assert reader().read(text.strip()) is None


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("sure, why not", Answer(True, "en")),
        ("Ja, mach das.", Answer(True, "de")),
        ("better not", Answer(False, "en")),
        ("yes but not now", Answer(False, "en")),
        ("yeah right, as if", None),
        ("Okay?", None),
        ("Ainekio one, please", Named("ainekio-01", "en")),
        ("do that again", Again("en")),
        ("Set servo 3 to 90", Unable("servo", "en")),
        ("What is a servo?", None),
        ("Could you do a backflip?", Unable("cannot", "en")),
        ("nod your head", Unable("cannot", "en")),
        ("walk zero steps", Unable("cannot", "en")),
        ("Did you sit down?", Inquiry("last", "en")),
        ("Welche Tricks kannst du?", Inquiry("abilities", "de")),
    ],
)
def test_other_readings(text, reading):
    assert reader().read(text) == reading


@pytest.mark.parametrize("text", ["Rex, wave", "make Rex wave", "tell ainekio-01 to wave", "Lass Rex winken"])
def test_a_body_is_addressed_by_name_or_id(text):
    request = reader().read(text)
    assert (brief(request), request.body, request.clear) == ("wave", "ainekio-01", True)


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("turn around", "turn_left_180"),
        ("turn ninety degrees to the right", "turn_right_90"),
        ("lie down", "lay_down"),
        ("walk backwards until I say stop", "keep_walking backward walk 50"),
        ("please run", "keep_walking forward run 50"),
        ("do the tail wag", "tail_wag"),
    ],
)
def test_a_body_with_more_moves_gets_them(text, steps):
    request = reader(FULL).read(text)
    assert (brief(request), request.clear) == (steps, True)


def test_a_direction_that_the_body_lacks_is_never_offered():
    forward_only = reader(list(actions_of(Declared(capabilities={"commands": ["walk"]})).values()))
    assert forward_only.read("take two steps back") == Unable("cannot", "en")
    assert forward_only.guess("scoot back a little for me", None) is None


def test_an_action_brings_its_own_words():
    class Blink(Arguments):
        times: int = Field(1, ge=1, le=5)
        colour: Literal["red", "pale_blue"] = "red"

    wording = Wording("blink {colour} {times} times", ("blink [{colour}] [{times} times]",), ("blink", "flash"))
    blink = Action("blink", "none", Blink, {"en": wording})
    request = reader([blink]).read("Please blink pale blue three times.")
    assert request == Request((Step("blink", {"times": 3, "colour": "pale_blue"}),), None, True, "en")
    assert Phrasebook("en").doing(request.steps, {"blink": blink}) == "blink pale blue three times"
    assert brief(reader([blink]).guess("I'd love to see you flash pale blue", None)) == "blink 1 pale_blue"


def test_numbers_come_from_the_text_and_never_from_the_model():
    walk, turn = Step("walk", {"steps": 10}), Step("turn", {"direction": "left", "steps": 7})
    assert brief(reader().from_model("I have 3 kids, come closer", [walk])) == "walk forward 1"
    assert brief(reader().from_model("swing left and come 3 steps", [turn, walk])) == "turn left 1, walk forward 3"


@pytest.mark.parametrize(
    "call", [Step("plan"), Step("turn"), Step("walk", {"direction": ["up"]}), Step("sit", {"speed": 1})]
)
def test_an_invalid_call_spoils_the_proposal(call):
    planner = reader(list(actions_of(Declared(features=("motion_plan_v1",))).values()))
    assert planner.from_model("go on", [Step("wave"), call]) is None
    assert "plan" not in [tool["function"]["name"] for tool in planner.tools()]


FRAMES = """don't {} | Do not {} | never {} | "{}" | she said '{}' | He told me, {} | {}, she said | if it rains, {}
| {} tomorrow | why {} | {}... not | nicht {} | Er sagte: {} | „{}“"""


@given(st.sampled_from([*CLEAR, *PROPOSED]), st.sampled_from(FRAMES.split("|")), st.sampled_from(LANGUAGES))
def test_no_negated_quoted_or_postponed_command_is_clear(command, frame, language):
    reading = reader(FULL, language).read(frame.strip().format(command))
    assert not (isinstance(reading, Request) and reading.clear)


WORDS = sorted({word for text in [*CLEAR, *PROPOSED] for word in text.split()})


@given(st.text() | st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join))
def test_whatever_is_read_is_valid(text):
    for reading in (reader(FULL).read(text), reader(FULL).guess(text, None)):
        if isinstance(reading, Request):
            assert 1 <= len(reading.steps) <= MAX_STEPS
            assert all(by_name(FULL)[step.name].checked(step.args) == step.args for step in reading.steps)


def check_shipped_cases(language, embed):
    reading, wrong = reader(language=language), []
    for text, wanted in false_motion_cases(language):
        request = reading.read(text) or (reading.might_ask(text) and reading.guess(text, embed))
        steps = request.steps if isinstance(request, Request) else ()
        assert wanted or not (steps and request.clear)
        if [step.name for step in steps] != [step.name for step in wanted]:
            wrong.append(text)
    assert len(wrong) <= 3, wrong


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_shipped_cases_without_a_model(language):
    check_shipped_cases(language, None)


@pytest.mark.models
@pytest.mark.parametrize(("language", "model"), [("en", "minilm"), ("de", "minilm-multilingual")])
def test_the_shipped_cases_with_the_embedder(language, model):
    check_shipped_cases(language, Embedder(Store(cache_folder()).fetch(model), 2).embed)


ROUNDABOUT = {
    "ren turn left two times": "turn left 2",
    "Ren, turn left two times": "turn left 2",
    "no not the dance just wave": "wave",
    "Before you sit, give us a wave.": "wave, sit",
    "My aunt just walked in, say goodbye to her": "wave",
    "Mach mal Brustschwimmen.": "swim",
}


@pytest.mark.parametrize(("text", "steps"), ROUNDABOUT.items())
def test_unlisted_wording_is_proposed(text, steps):
    request = reader().read(text) or reader().guess(text, None)
    assert (brief(request), request.clear) == (steps, False)


def test_a_described_move_that_the_body_lacks_is_not_swapped_for_another():
    assert reader([by_name(STOCK)["wave"]]).guess("pretend you're doing lengths of the pool", None) is None


CHAT = """Tell me a joke. | How do I boil an egg? | give me a tip for sleeping | I had a rough day | Wie spät ist es?
| Please don't dance. | She told me to sit down. | Tanz bitte nicht.
| The dance got moved to Friday. | my hamster does a freaky spin | Österreich bleibt neutral. | Priya, back up a bit"""


@pytest.mark.parametrize("text", CHAT.split("|"))
def test_chat_and_refusals_cost_no_closer_look(text):
    assert not reader().might_ask(text.strip())


NEVER_UNCONFIRMED = """no not the dance just wave | Give me your best "I dunno" | The sergeant barked, give us a wave
| Which leg do you wave with? | Can you swim in the sea? | Oliver, sit down and eat. | come on nana dance with me
| Give us a wave, Oliver | buster lie down sorry I meant the dog | Jonas, setz dich hin und iss. | I swim on Tuesdays"""


@pytest.mark.parametrize("text", NEVER_UNCONFIRMED.split("|"))
def test_the_veto_is_stricter_than_the_gate(text):
    assert reader().vetoed(text.strip())


@pytest.mark.parametrize("text", ["I'd like you over here with me.", "Mira, give the cat a wave, please"])
def test_a_plain_wish_is_not_vetoed(text):
    assert reader().might_ask(text) and not reader().vetoed(text)


@pytest.mark.parametrize("language", LANGUAGES)
def test_examples_name_only_listed_actions(language):
    named = {name for heading in load_examples(language).moves for name in Move.parse(heading).names}
    assert named <= load_lexicon(language).actions.keys()


def test_steps_are_worded():
    steps = [Step("walk", {"direction": "forward", "steps": 3}), Step("sit")]
    assert Phrasebook("en").doing(steps, by_name(STOCK)) == "walk three steps forward, then sit down"
    assert Phrasebook("en").doing([Step("walk", {"direction": "backward"})], by_name(STOCK)) == "take one step back"
    assert Phrasebook("de").doing(steps, by_name(STOCK)) == "drei Schritte vorwärts gehen und dann mich hinsetzen"
    assert Phrasebook("en").doing([Step("tail_wag")], {}) == "do the tail wag"
    assert Phrasebook("en").listing(["a", "b", "c"], "or") == "a, b or c"


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_words_for_the_same_things(language):
    assert load_lexicon(language).actions.keys() == load_lexicon("en").actions.keys()
    assert load_speech(language).wordings.reasons.keys() == load_speech("en").wordings.reasons.keys()


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_echo_of_its_own_words_neither_moves_nor_stops_it(language):
    book, reading = Phrasebook(language), reader(FULL, language)
    needed = {"turn": {"direction": "left"}, "face": {"expression": "happy"}}
    moves = [book.doing([Step(action.name, needed.get(action.name, {}))], by_name(FULL)) for action in FULL]
    reasons = [*map(book.reason, [*load_speech(language).wordings.reasons, "unheard_of"])]
    fillings = [(move, reasons[index % len(reasons)]) for index, move in enumerate(moves)]
    for name, phrase in book.phrases:
        texts = {
            phrase.format(move=move, reason=reason, body="Rex", bodies="Rex", abilities=book.abilities(FULL))
            for move, reason in fillings
        }
        for text in texts:
            if name in ("will", "will_named", "under_way", "not_done", "ask", "ask_named"):
                assert not stop_in(text, moving=True), text
            for heard in map(reading.read, {text, *text.split(". ")}):
                assert not getattr(heard, "clear", False) and not getattr(heard, "yes", False), text
