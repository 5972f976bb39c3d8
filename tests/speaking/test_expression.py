import pytest

from indwell.languages import load_language
from indwell.speaking.emotion import guess_emotion
from indwell.speaking.visemes import REST, VISEMES, viseme_of

EMOTIONS = ["happy", "neutral", "sad", "concerned", "amused"]


@pytest.mark.parametrize(
    ("language", "heard", "said", "emotion"),
    [
        ("en", "", "", "neutral"),
        ("en", "What time is it?", "It is noon.", "neutral"),
        ("en", "", "WONDERFUL!", "happy"),
        ("en", "My dog died.", "Tell me about him.", "sad"),
        ("en", "Hello!", "You sound tired.", "concerned"),
        ("en", "", "Great, a silly joke.", "amused"),
        ("en", "", "That isn’t very funny.", "neutral"),
        ("en", "", "No, I love it!", "happy"),
        ("en", "", "I did not know it was so funny.", "amused"),
        ("en", "", "Oh no 😢", "sad"),
        ("en", "", "For you ❤️", "happy"),
        ("en", "", "I am furious.", "neutral"),
        ("de", "Ich bin müde.", "Ruh dich aus.", "concerned"),
        ("de", "", "Das ist nicht schön.", "neutral"),
    ],
)
def test_an_available_emotion_is_guessed_from_the_words(language, heard, said, emotion):
    assert guess_emotion(heard, said, EMOTIONS, load_language(language)) == emotion


def test_a_pack_without_neutral_rests_on_its_first_emotion():
    assert guess_emotion("", "It is noon.", ["calm", "happy"], load_language("en")) == "calm"


@pytest.mark.parametrize(
    ("phonemes", "shape"),
    [
        *[("pbm", "pp"), ("fv", "ff"), ("θð", "th"), ("ɡgŋ", "kk"), ("ɑæ", "aa"), ("uʊy", "ou"), ("^$.,?", REST)],
        (["aɪ"], "aa"),
        (["ˈ", "ˌ", "ː", "h", " ", "", "好"], None),
    ],
)
def test_phonemes_shape_the_mouth(phonemes, shape):
    assert {viseme_of(phoneme) for phoneme in phonemes} == {shape}


def test_english_and_german_sounds_all_have_a_shape_and_use_all_sixteen():
    sounds = "^pbtdkɡfvθðszʃʒmnŋlɹrɾʁwjxçʔiɪᵻeɛæaɐɑɒɔoʊuʌəɚɜyʏøœ"
    assert {viseme_of(sound) for sound in sounds} == set(VISEMES)
    assert len(VISEMES) == 16
