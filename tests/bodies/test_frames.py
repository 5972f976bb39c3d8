import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indwell.bodies.ainekio import frames
from indwell.bodies.ainekio.frames import CAMERA, CAMERA_CHUNK, MICROPHONE, SPEAKER, Assembler, Frame, decode, encode


def jpeg(size):
    return b"\xff\xd8" + (bytes(range(251)) * (size // 251 + 1))[: size - 4] + b"\xff\xd9"


def pieces(counter, picture):
    return [decode(chunk, later=True) for chunk in frames.chunks(counter, picture)]


def assembled(chunks):
    return [whole for whole in map(Assembler().add, chunks) if whole]


def test_the_header_is_a_type_and_a_little_endian_counter_that_wraps():
    assert encode(SPEAKER, 2**32 + 258, b"x") == b"\x10\x02\x01\x00\x00x"


@pytest.mark.parametrize(
    ("kind", "payload", "early", "later"),
    [
        (MICROPHONE, bytes(640), True, True),
        (SPEAKER, bytes(641), False, False),
        (CAMERA, jpeg(122_880), True, True),
        (CAMERA, jpeg(122_881), False, True),
        (CAMERA, jpeg(262_145), False, False),
        (CAMERA, jpeg(50)[:-1], False, False),
        (CAMERA_CHUNK, struct.pack("<II", 9, 8) + b"x", False, True),
        (CAMERA_CHUNK, struct.pack("<II", 9, 9) + b"x", False, False),
        (CAMERA_CHUNK, struct.pack("<II", 9, 0), False, False),
        (CAMERA_CHUNK, struct.pack("<II", 262_145, 0) + b"x", False, False),
        (0x44, bytes(640), False, False),
    ],
    ids=lambda value: len(value) if isinstance(value, bytes) else None,
)
def test_only_valid_payloads_are_kept(kind, payload, early, later):
    for revision, kept in ((False, early), (True, later)):
        assert decode(encode(kind, 7, payload), later=revision) == (Frame(kind, 7, payload) if kept else None)


@given(st.binary(max_size=40), st.booleans())
def test_whatever_is_decoded_encodes_to_the_same_bytes(data, later):
    frame = decode(data, later=later)
    assert frame is None or encode(*frame) == data


@pytest.mark.parametrize("size", [4, 4095, 4096, 4097, 262_144])
def test_chunks_come_back_as_the_picture(size):
    assert assembled(pieces(3, jpeg(size))) == [Frame(CAMERA, 3, jpeg(size))]


def test_a_chunk_out_of_place_discards_the_picture_and_the_next_one_arrives():
    first, second = pieces(1, jpeg(9000)), pieces(2, jpeg(9000))
    assert assembled([first[0], second[1], *first[1:], first[0], *second]) == [Frame(CAMERA, 2, jpeg(9000))]


def test_chunks_that_do_not_make_a_jpeg_give_nothing():
    assert assembled(pieces(1, bytes(5000))) == []


@given(st.lists(st.sampled_from(pieces(1, jpeg(9000)) + pieces(2, jpeg(5000))), max_size=12))
def test_no_order_of_chunks_gives_a_wrong_picture(chunks):
    assert set(assembled(chunks)) <= {Frame(CAMERA, 1, jpeg(9000)), Frame(CAMERA, 2, jpeg(5000))}
