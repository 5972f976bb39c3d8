import pytest
from support.memories import Shelf


@pytest.fixture
def shelves(tmp_path):
    made = []

    def make(language="en"):
        made.append(Shelf(tmp_path / f"profile{len(made)}", language))
        return made[-1]

    yield make
    for shelf in made:
        shelf.library.close()


@pytest.fixture
def shelf(shelves):
    return shelves()
