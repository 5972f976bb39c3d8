"""dlib finds faces and describes them. It holds the interpreter's lock, so it runs only in a child process."""

import importlib.util
from pathlib import Path

import dlib
import numpy as np
from PIL import Image, ImageOps

from indwell.household.sightings import Place, Sighting

WINDOW_PIXELS = 80
"""The detector finds no smaller face, so the picture is scaled until the smallest one wanted is this wide."""
MAX_SEARCH_PIXELS = 1280
MAX_ENLARGEMENT = 2
MIN_PIXELS = 42
"""Smaller faces all begin to look alike."""
MAX_FACES = 12


class Faces:
    def __init__(self) -> None:
        # The package of weights cannot be imported without an old setuptools.
        package = importlib.util.find_spec("face_recognition_models")
        assert package and package.origin
        models = Path(package.origin).with_name("models")
        self._detector = dlib.get_frontal_face_detector()
        self._landmarks = dlib.shape_predictor(str(models / "shape_predictor_5_face_landmarks.dat"))
        self._network = dlib.face_recognition_model_v1(str(models / "dlib_face_recognition_resnet_model_v1.dat"))

    def find(self, picture: Image.Image, narrowest: float = 0, border: int = 0) -> list[Place]:
        """The widest first. Leaving out those under the `narrowest` width saves most of the time."""
        scale = min(MAX_ENLARGEMENT, MAX_SEARCH_PIXELS / max(picture.size))
        if narrowest:
            scale = min(scale, WINDOW_PIXELS / (narrowest * picture.width / 2))
        size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
        searched = ImageOps.expand(picture.convert("L").resize(size, Image.Resampling.BILINEAR), border, "grey")
        places = [
            Place.in_picture(box.center().x - border, box.center().y - border, box.width(), size)
            for box in self._detector(np.asarray(searched), 0)
        ]
        return sorted(places, key=lambda place: -place.width)[:MAX_FACES]

    def describe(self, picture: Image.Image, place: Place) -> Sighting:
        half = picture.width / 2
        x, y, radius = half + place.right * half, picture.height / 2 + place.down * half, place.width * half / 2
        if 2 * radius < MIN_PIXELS:
            return Sighting("person", place, None)
        pixels = np.asarray(picture)
        box = dlib.rectangle(*map(round, (x - radius, y - radius, x + radius, y + radius)))
        embedding = self._network.compute_face_descriptor(pixels, self._landmarks(pixels, box))
        return Sighting("person", place, tuple(embedding))

    def sightings(self, picture: Image.Image) -> list[Sighting]:
        # A portrait that is cut close is found only with some room around it.
        places = self.find(picture) or self.find(picture, border=min(max(picture.size), MAX_SEARCH_PIXELS) // 4)
        return [self.describe(picture, place) for place in places]
