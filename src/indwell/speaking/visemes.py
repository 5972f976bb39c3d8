"""Which of sixteen mouth shapes each IPA phoneme makes."""

REST = "rest"
_SHAPES = {
    REST: "^$.,!?;:",
    "pp": "pbmɱɸβ",
    "ff": "fvʋ",
    "th": "θð",
    "dd": "tdɾʈɖ",
    "kk": "kɡgŋxɣχqʔcɟ",
    "ch": "ʃʒʧʤçɕʑʂʐ",
    "ss": "szʦ",
    "nn": "nlɫɲɳʎɭ",
    "rr": "ɹrʁʀɻɚɝ",
    "ww": "wʍɥ",
    "aa": "aɑæʌɐ",
    "eh": "eɛəɜɘ",
    "ih": "iɪɨᵻj",
    "oh": "oɔɒøœɵɤ",
    "ou": "uʊyʏɯʉ",
}
VISEMES = tuple(_SHAPES)
_BY_PHONEME = {phoneme: shape for shape, phonemes in _SHAPES.items() for phoneme in phonemes}


def viseme_of(phoneme: str) -> str | None:
    """None where the mouth keeps its shape: stress and length marks, "h", and the gap between words."""
    return _BY_PHONEME.get(phoneme[:1])
