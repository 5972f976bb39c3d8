"""Naming, enrolling and storing, on embeddings that are points along a line."""

import pytest

from indwell.errors import BadInput, Unavailable
from indwell.household.matching import GAUGES, enrolled, identify, kinds_in
from indwell.household.sightings import Place, Sighting
from indwell.household.tracking import MAX_MISSES, Tracker
from indwell.languages import shipped_languages
from indwell.languages.household_words import load_household_words
from indwell.profiles.household import MAX_EMBEDDINGS, Household, HouseholdFile, Manners, checked_name, from_backup


def household_of(kind="person", **points):
    household = Household()
    for name, point in points.items():
        household = enrolled(household, name, kind, (point,))
    return household


def names(household, *points, kind="person"):
    found = identify(household, [Sighting(kind, Place(0, 0, 1), (point,)) for point in points])
    return [member and member.name for member in found]


@pytest.mark.parametrize("kind", GAUGES)
def test_a_name_needs_both_the_threshold_and_the_margin(kind):
    gauge, household = GAUGES[kind], household_of(kind, Ada=0, Ben=0.6)
    points = (-gauge.threshold + 0.01, -gauge.threshold - 0.01, 0.29 - gauge.margin / 2, 0.31 - gauge.margin / 2, 0.5)
    assert [names(household, point, kind=kind)[0] for point in points] == ["Ada", None, "Ada", None, "Ben"]


def test_the_runner_up_is_another_individual_of_the_same_kind():
    household = enrolled(enrolled(household_of(Ada=0), "ada", "person", (0.02,)), "Rex", "pet", (0.01,))
    assert names(household, 0.01) == ["Ada"]


def test_nobody_is_twice_in_one_picture():
    assert names(household_of(Ada=0), 0.3, 0.1, 0.2) == [None, "Ada", None]


@pytest.mark.parametrize(
    ("name", "kind", "point", "code"),
    [("Cy", "person", 0.1, "someone_else"), ("Ben", "person", 0.4, "someone_else"),
     ("Ada", "person", -2, "unlike"), ("ADA", "pet", 0, "conflict")],
)  # fmt: skip
def test_a_picture_that_would_confuse_two_individuals_is_refused(name, kind, point, code):
    with pytest.raises(BadInput) as refusal:
        enrolled(household_of(Ada=0, Ben=1), name, kind, (point,))
    assert refusal.value.code == code


def test_only_the_newest_pictures_are_kept():
    household = Household()
    for step in [*range(MAX_EMBEDDINGS + 1), MAX_EMBEDDINGS]:
        household = enrolled(household, "Ada", "person", (step / 100,))
    assert household.get("Ada").embeddings == tuple((step / 100,) for step in range(1, MAX_EMBEDDINGS + 1))


def test_another_models_embeddings_name_nobody_and_are_replaced():
    old = Household(members=[household_of(Ada=0).get("Ada").model_copy(update={"model": "another"})])
    assert (names(old, 0), kinds_in(old)) == ([None], set())
    [renewed] = enrolled(old, "Ada", "person", (5,)).members
    assert (renewed.id, renewed.embeddings) == (old.members[0].id, ((5,),))


@pytest.mark.parametrize("name", ["", " ", "..", "[happy] Ada", "<b>Ada</b>", "*waves*", "{names}", "a/b", "A" * 41])
def test_a_name_is_never_markup(name):
    with pytest.raises(ValueError, match="A name starts with a letter"):
        checked_name(name)


def test_a_name_may_be_in_any_script_and_is_found_however_it_is_typed():
    assert [checked_name(name) for name in ("美咲", "अनु", "R2-D2")] == ["美咲", "अनु", "R2-D2"]
    assert household_of(**{" Zoe\u0308\n O’Neil": 0}).get("zoë o'neil").name == "Zoë O’Neil"


def test_a_backup_adds_who_is_missing_and_brings_back_nobody_forgotten():
    backup = household_of(Ada=0, Ben=1, Cy=2, Di=3).model_copy(update={"manners": Manners(absence_s=5)})
    here = Household(members=backup.members[:3]).forgetting(frozenset([backup.get("Ada").id]))
    here = here.including(here.get("Ben").model_copy(update={"name": "Benny"}))
    merged = here.merged(from_backup(backup.forgetting(frozenset([backup.get("Cy").id])).model_dump_json().encode()))
    assert ([member.name for member in merged.members], merged.manners.absence_s) == (["Benny", "Di"], 5)


@pytest.mark.parametrize("content", ["", "[]", '{"version": 2}', '{"members": [{"name": "<b>"}]}'])
def test_a_damaged_or_newer_file_is_reported_and_left_alone(tmp_path, content):
    (file := HouseholdFile(tmp_path)).path.write_text(content)
    with pytest.raises(Unavailable, match="cannot be used"):
        file.change(lambda _: Household())
    with pytest.raises(BadInput, match="another backup"):
        from_backup(content.encode())
    assert file.path.read_text() == content


@pytest.mark.parametrize("code", shipped_languages())
def test_every_language_greets_everyone_by_name(code):
    words = load_household_words(code)
    assert all("{names}" in greeting for greeting in words.greetings + words.pet_greetings)
    assert f"Ada, Ben {words.conjunction} Rex" in words.greeting(["Ada", "Ben"], ["Rex"])


def test_one_face_is_followed_until_it_has_gone():
    tracker, near, followed = Tracker(), Place(0.6, 0, 0.4), []
    first = [[Place(-0.6 + step / 20, 0, 0.2)] for step in range(4)]
    for now, places in enumerate([*first[:2], [near, *first[2]], [near], [near, *first[3]], *[[near]] * 6]):
        tracker.see(places, now / 5)
        followed.append(tracker.followed)
    assert followed == [None, *first[1], *first[2], None, *first[3], *[None] * MAX_MISSES, near, near]


def test_one_verdict_neither_gives_a_name_nor_takes_it_away():
    (tracker := Tracker()).see([Place(0, 0, 0.2)], 0)
    known = []
    for verdict in ("a", None, "a", "a", None, "a", "b", "b"):
        tracker.tracks[0].learn(verdict, 0)
        known.append("".join(tracker.members))
    assert known == ["", "", "", "a", "a", "a", "a", "b"]
