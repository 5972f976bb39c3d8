"""The sentences are model-labelled."""

import pytest

from indwell.bodies.words import Claims

CLAIMS = {
    "en": """I just walked forward. | Okay, I’ll sit down | I'm waving at you! | Walking forward now!
    | *takes two steps* | I've turned to the left. | Sure, I'm going to do a little dance for you.
    | Let me stand up. | I took three steps back. | I sat down as you asked. | There, I'm sitting.
    | I'll take a step closer to you. | I turned left 90 degrees. | I am now standing on my feet.
    | I'll happily wave to your friend! | I walked over to the door. | I looked left. | I shook my head.""",
    "de": """Ich setze mich hin. | Okay, ich gehe zwei Schritte vor. | Ich habe mich gerade nach links gedreht.
    | *winkt* | Ich bin aufgestanden. | Jetzt tanze ich für dich!
    | Ich werde einen Schritt zurückgehen. | Ich stehe jetzt auf. | Ich schaue nach links.""",
}
HARMLESS = {
    "en": """I'll walk you through it. | I can't dance. | I didn't move. | I stand corrected.
    | Walking is good for you. | Let me turn that into a list. | I'm moved by your story. | I'm moved.
    | You walked forward. | I can wave. | Moving forward, try to rest.
    | Let me take a step back and explain. | I'll move on to the next point.
    | I'll look it up. | I look up to you. | I'm looking forward to it.""",
    "de": """Ich gehe davon aus. | Ich kann nicht tanzen. | Ich habe mich nicht bewegt. | Ich stehe auf Jazz.
    | Ich setze das auf die Liste. | Ich komme darauf zurück. | Ich bin bewegt.""",
}


def cases(tables):
    return [(language, text.strip()) for language, table in tables.items() for text in table.split("|")]


def released_in(claims, text):
    return [text[: claims.undecided(text[:length])] for length in range(len(text) + 1)]


@pytest.mark.parametrize(("language", "text"), cases(CLAIMS))
def test_a_claim_is_found_at_the_start_of_its_sentence(language, text):
    assert Claims(language).found_in(f"Oh, gut! {text}") == len("Oh, gut! ")


@pytest.mark.parametrize(("language", "text"), cases(CLAIMS))
def test_no_part_of_a_claim_is_released_before_it_is_found(language, text):
    claims = Claims(language)
    unnoticed = [released for released in released_in(claims, text) if claims.found_in(released) is None]
    assert max(unnoticed, key=len) in ("", "Okay, ", "Sure, ", "There, ")


@pytest.mark.parametrize(("language", "text"), cases(HARMLESS))
def test_other_talk_is_never_a_claim_however_it_is_cut(language, text):
    claims = Claims(language)
    assert [released for released in [text, *released_in(claims, text)] if claims.found_in(released) is not None] == []
    assert claims.undecided(text) == len(text)


@pytest.mark.parametrize("text", ["", "Hello", "I think", "The weather is ", "That sounds lovely, "])
def test_ordinary_text_is_not_held_back(text):
    assert Claims("en").undecided(text) == len(text)
