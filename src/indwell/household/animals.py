"""DETR finds animals, and DINOv2 describes how one looks. Neither was trained to tell individuals apart."""

import json
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from indwell.household.sightings import Embedding, Place, Sighting
from indwell.models.graphs import open_graph

SPECIES = ("cat", "dog", "bird")
MIN_CONFIDENCE = 0.9
MAX_ANIMALS = 4
MIN_PIXELS = 80
SEARCH_PIXELS = 480
CROP_PIXELS = 224
CELL_PIXELS = 32
FREQUENCIES = 64
_MEAN, _SPREAD = np.array([0.485, 0.456, 0.406], np.float32), np.array([0.229, 0.224, 0.225], np.float32)


class Animals:
    def __init__(self, detector: Path, embedder: Path) -> None:
        self._detector = open_graph(detector / "detector.onnx", 1)
        self._embedder = open_graph(embedder / "embedder.onnx", 1)
        labels = json.loads((detector / "config.json").read_bytes())["label2id"]
        self._classes = [labels[species] for species in SPECIES]

    def sightings(self, picture: Image.Image) -> list[Sighting]:
        if min(picture.size) < CELL_PIXELS:  # Scaling down would leave nothing of a strip.
            return []
        searched = ImageOps.contain(picture, (SEARCH_PIXELS, SEARCH_PIXELS))
        [chances], [boxes] = self._detector.run(None, {"pixels": _pixels(searched), "positions": _positions(searched)})
        confidence, found = chances[:, self._classes].sum(axis=1), list[Sighting]()
        for index in np.argsort(-confidence)[:MAX_ANIMALS]:
            x, y, width, height = (boxes[index] * np.tile(picture.size, 2)).tolist()
            place = Place.in_picture(x, y, width, picture.size)
            again = any(place.distance_to(other.place) < place.width / 4 for other in found)
            if confidence[index] >= MIN_CONFIDENCE and not again:
                animal = picture.crop((x - width / 2, y - height / 2, x + width / 2, y + height / 2))
                found.append(Sighting("pet", place, self.embed(animal) if max(animal.size) >= MIN_PIXELS else None))
        return found

    def embed(self, animal: Image.Image) -> Embedding:
        square = ImageOps.pad(animal, (CROP_PIXELS, CROP_PIXELS), color="grey")
        [[token]] = self._embedder.run(None, {"pixels": _pixels(square)})
        return tuple((token / np.linalg.norm(token)).tolist())


def _pixels(picture: Image.Image) -> NDArray[np.float32]:
    return np.asarray((np.asarray(picture, np.float32) / 255 - _MEAN) / _SPREAD, np.float32).transpose(2, 0, 1)[None]


def _positions(picture: Image.Image) -> NDArray[np.float32]:
    """For each cell, row by row: waves of its height in the picture, then waves of its place across it."""

    def waves(pixels: int) -> NDArray[np.float64]:
        count = math.ceil(pixels / CELL_PIXELS)
        angles = np.outer(np.arange(1, count + 1) / count * math.tau, 1e-4 ** (np.arange(FREQUENCIES) / FREQUENCIES))
        return np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(count, -1)

    both = np.broadcast_arrays(waves(picture.height)[:, None], waves(picture.width)[None])
    return np.concatenate(both, axis=2, dtype=np.float32).reshape(1, -1, 4 * FREQUENCIES)
