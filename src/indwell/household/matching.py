"""Whose embedding it is. In doubt, it is nobody's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from indwell.errors import BadInput
from indwell.household.sightings import Embedding, Sighting
from indwell.profiles.household import Household, Kind, Member


@dataclass(frozen=True)
class Gauge:
    """Euclidean distances, which hold for one model."""

    model: str
    threshold: float
    """A name needs a match this near."""
    margin: float
    """It also needs every other individual to be this much further."""
    taken: float
    """A photograph this near to someone else is not enrolled."""
    unlike: float
    """Nor is one this far from all that is known of its subject."""


GAUGES: dict[Kind, Gauge] = {
    "person": Gauge("dlib-resnet-v1", threshold=0.48, margin=0.06, taken=0.48, unlike=0.65),
    # Pets of one breed may both be enrolled: the margin then keeps either from getting the other's name.
    "pet": Gauge("dinov2-small", threshold=0.55, margin=0.1, taken=0.3, unlike=1.25),
}


def is_current(member: Member) -> bool:
    return member.model == GAUGES[member.kind].model


def kinds_in(household: Household) -> set[Kind]:
    """What is worth looking for."""
    return {member.kind for member in household.members if is_current(member)}


def identify(household: Household, sightings: Sequence[Sighting]) -> list[Member | None]:
    """For those in one picture, where nobody can be twice."""
    nearest: dict[str, tuple[float, int, Member]] = {}
    for index, sighting in enumerate(sightings):
        if sighting.embedding and (ranked := _ranked(household, sighting.kind, sighting.embedding)):
            gauge, (distance, member) = GAUGES[sighting.kind], ranked[0]
            clear = distance <= gauge.threshold and all(other - distance >= gauge.margin for other, _ in ranked[1:])
            if clear and (member.id not in nearest or distance < nearest[member.id][0]):
                nearest[member.id] = distance, index, member
    named = {index: member for _, index, member in nearest.values()}
    return [named.get(index) for index in range(len(sightings))]


def sole_embedding(sightings: Sequence[Sighting], kind: Kind) -> Embedding:
    """Of a picture that is meant to show one individual."""
    one, several = ("face", "faces") if kind == "person" else ("cat, dog or bird", "animals")
    if not sightings:
        raise BadInput(f"No {one} was found. Take it from the front, near by and in good light.", code="nobody_found")
    if len(sightings) > 1:
        raise BadInput(f"There are {len(sightings)} {several} in it. Use a picture of just one.", code="several_found")
    if not (embedding := sightings[0].embedding):
        raise BadInput(f"The {one} is too small. Take it from nearer by.", code="too_small")
    return embedding


def enrolled(household: Household, name: str, kind: Kind, embedding: Embedding) -> Household:
    """With someone new, or with more known of someone."""
    gauge, known = GAUGES[kind], household.called(name)
    if known and known.kind != kind:
        raise BadInput(f"{known.name} is enrolled as a {known.kind}. Choose another name.", code="conflict")
    ranked = _ranked(household, kind, embedding)
    own = next((distance for distance, member in ranked if member is known), None)
    for distance, other in ranked:
        if other is not known and distance <= gauge.taken:
            message = f"That looks like {other.name}, who is enrolled already. Use another picture."
            raise BadInput(message, code="someone_else")
    if known and own is not None:
        if own > gauge.unlike:
            message = f"That does not look like {known.name}. Use another picture, or forget them and start again."
            raise BadInput(message, code="unlike")
        return household.including(known.learning((embedding,)))
    fresh = Member(name=name, kind=kind, model=gauge.model, embeddings=(embedding,))
    return household.including(fresh.model_copy(update={"id": known.id}) if known else fresh)


def _ranked(household: Household, kind: Kind, embedding: Embedding) -> list[tuple[float, Member]]:
    """Each individual once, the nearest first."""

    def distance(member: Member) -> float:
        comparable = (known for known in member.embeddings if len(known) == len(embedding))
        return min((math.dist(known, embedding) for known in comparable), default=math.inf)

    candidates = (member for member in household.members if member.kind == kind and is_current(member))
    return sorted(((distance(member), member) for member in candidates), key=lambda pair: pair[0])
