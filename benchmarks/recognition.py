"""How often the enrolled are named, and whether any stranger is, through the public API.

python benchmarks/recognition.py PEOPLE STRANGERS

PEOPLE has a folder of photographs for each individual. STRANGERS has photographs of anyone else, several to a picture
if need be. It passes if at least 80% of the photographs that were not enrolled get the right name, and nobody a wrong
one. `--alone` is the harder case: with one individual enrolled, no runner-up guards against a look-alike.
"""

import argparse
import json
import statistics
from collections import Counter
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import httpx
from harness import indwell
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

PATH = "/api/household"
MIN_NAMED = 0.8
COPIES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "plain": lambda picture: picture,
    "small": lambda picture: picture.reduce(2),
    "blurred": lambda picture: picture.filter(ImageFilter.GaussianBlur(2)),
    "dim": lambda picture: ImageEnhance.Brightness(picture).enhance(0.25),
}


def photographs(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg", ".png", ".webp"))


def copy_of(path: Path, copy: str) -> bytes:
    with Image.open(path) as picture:
        upright = ImageOps.exif_transpose(picture).convert("RGB")
    upright.thumbnail((1280, 1280))
    COPIES[copy](upright).save(jpeg := BytesIO(), "JPEG", quality=90)
    return jpeg.getvalue()


class Trial:
    def __init__(self, client: httpx.Client, options: argparse.Namespace) -> None:
        self.client, self.options = client, options
        self.counts: Counter[str] = Counter(named_rightly=0, named_wrongly=0, strangers_named=0)
        self.seconds: list[float] = []

    def run(self, household: dict[str, list[Path]], strangers: list[Path]) -> None:
        held_out = {name: self._enrol(name, paths) for name, paths in household.items()}
        for name, paths in held_out.items():
            for names in map(self._names_in, paths):
                self.counts.update(photographs=1, found=bool(names), named_rightly=name in names)
                self.counts.update(named_wrongly=len(set(names) - {name, None}))
        for names in map(self._names_in, strangers):
            self.counts.update(strangers=len(names), strangers_named=sum(map(bool, names)))
        for member in self.client.get(PATH).json()["members"]:
            self.client.delete(f"{PATH}/members/{member['id']}")

    def _enrol(self, name: str, paths: list[Path]) -> list[Path]:
        """Returns the rest. As a user would, it offers the next photograph when one is refused."""
        rest, learnt = list(paths), 0
        while rest and learnt < self.options.enrol:
            subject = {"name": name, "kind": "pet" if self.options.pets else "person"}
            try:
                self.client.post(f"{PATH}/members", params=subject, content=rest.pop(0).read_bytes())
                learnt += 1
            except httpx.HTTPStatusError as refusal:
                if refusal.response.status_code != httpx.codes.BAD_REQUEST:
                    raise
                self.counts.update(refused_at_enrolment=1)
        return rest

    def _names_in(self, path: Path) -> list[str | None]:
        response = self.client.post(f"{PATH}/recognise", content=copy_of(path, self.options.copy))
        self.seconds.append(response.elapsed.total_seconds())
        return [seen["name"] for seen in response.json()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("people", type=Path)
    parser.add_argument("strangers", type=Path)
    parser.add_argument("--enrol", type=int, default=3, help="photographs of each")
    parser.add_argument("--alone", action="store_true", help="enrol one at a time, with the others as strangers")
    parser.add_argument("--copy", choices=COPIES, default="plain", help="how to spoil what is not enrolled")
    parser.add_argument("--pets", action="store_true", help="they are cats, dogs or birds")
    options = parser.parse_args()
    groups = [
        paths for folder in sorted(options.people.glob("*/")) if len(paths := photographs(folder)) > options.enrol
    ]
    people, strangers = {f"Member {n}": paths for n, paths in enumerate(groups, 1)}, photographs(options.strangers)
    if not (people and strangers):
        raise SystemExit(f"It needs folders of more than {options.enrol} photographs, and some of strangers.")
    with indwell() as server, server.client() as client:
        trial = Trial(client, options)
        for household in [{name: paths} for name, paths in people.items()] if options.alone else [people]:
            trial.run(household, strangers + [path for name in people.keys() - household for path in people[name]])
    counts = trial.counts
    named = counts["named_rightly"] / max(1, counts["photographs"])
    print(json.dumps({**counts, "named": round(named, 3), "median_ms": round(1000 * statistics.median(trial.seconds))}))
    raise SystemExit(named < MIN_NAMED or counts["named_wrongly"] + counts["strangers_named"] > 0)


if __name__ == "__main__":
    main()
