import io
import json
import zipfile
from time import process_time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indwell.errors import BadInput
from indwell.memory.formats import PASSAGE_CHARACTERS, export_line, passages, read_records

CLEAN = '{"id": "7", "speaker": "Anna", "time": "2023-05-28T13:56:00", "conversation": "1", "text": "Grüß dich."}\n'


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        "\r\n\r\n" + CLEAN.replace("\n", "\r\n  \r\n"),
        CLEAN.replace('"7"', "7").replace('"1"', "1"),
        CLEAN.replace('"text"', '"Text"').replace('"id"', '"mood": 3, "ID"'),
        *(
            CLEAN.replace("2023-05-28T13:56:00", time)
            for time in ("2023-05-28 13:56", "28.05.2023 13:56", "5/28/2023 1:56 PM", "1:56 pm on 28 May, 2023")
        ),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(content):
    assert read_records("A.JSONL", content.encode()) == read_records("a.jsonl", CLEAN.encode())


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b'{"text": "cut', "not JSON"),
        (b'{"speaker": "Anna"}', "text: Field required"),
        (b'{"text": " "}', "empty"),
        (b'{"text": "\\u0000"}', "empty"),
        (b'{"mapping": {"a": {"message": {"id": "a", "author": {}, "content": {"parts": 5}}}}}', "valid list"),
        (b'["text"]', "must be an object"),
        (b'{"text": "a", "time": "01/02/2024"}', "'01/02/2024' is ambiguous"),
        (b'{"text": "a", "time": "3 May"}', "incomplete"),
        (b'{"text": "a", "time": "soon"}', "not a date"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b'{"indwell": 99, "text": "a"}', "newer Indwell"),
        (b'{"indwell": 1, "kind": "note", "text": "a", "time": "0001-01-01T00:00:00+05:00"}', "out of range"),
        (b'{"indwell": 1, "kind": "note", "text": "a", "made_at": 1e30}', "out of range"),
        (b"[" * 100_000, "not JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_file_and_line(line, words):
    with pytest.raises(BadInput, match=rf"^diary\.jsonl, line 3: .*{words}"):
        read_records("diary.jsonl", CLEAN.encode() + b"\n" + line)


def test_the_same_words_said_twice_are_two_turns():
    assert len({record.key for record in read_records("a.jsonl", CLEAN.encode() * 2)}) == 2


def test_markdown_becomes_passages():
    wrapped = "This paragraph was wrapped by an editor at about sixty letters\nand goes on here."
    text = f"---\ntags: x\n---\n# Garden\n\n- Roses\n- Quince\n\n{wrapped}\nOne line.\nAnother\n\n---\n"
    assert list(passages(text)) == ["Garden", "Roses", "Quince", wrapped.replace("\n", " "), "One line.", "Another"]
    assert list(passages(text.replace("\n", " \n"))) == list(passages(text))


@given(st.lists(st.sampled_from(["word", "End.", "\n", "\n\n", "x" * 700, "Long sentence " * 50]), max_size=20))
def test_passages_are_bounded_and_lose_no_letter(pieces):
    found = list(passages(text := " ".join(pieces)))
    assert all(len(passage) <= PASSAGE_CHARACTERS + 1 for passage in found)
    assert "".join("".join(found).split()) == "".join(text.split())


def test_a_long_run_of_spaces_is_read_at_once():
    start = process_time()
    assert list(passages("a" + " " * 100_000 + "b")) == ["a b"]
    assert process_time() - start < 2


def test_a_chatgpt_export_gives_the_branch_that_was_on_screen():
    def node(name, parent, role, *parts, **more):
        message = {"id": name, "author": {"role": role}, "content": {"parts": parts}, "create_time": 1700000000.5}
        return name, {"parent": parent, "message": message | more}

    mapping = dict(
        [
            ("root", {"parent": None, "message": None}),
            node("s", "root", "system", ""),
            node("u", "s", "user", {"asset_pointer": "file"}, "I live in Porto."),
            node("old", "u", "assistant", "A reply that was written again."),
            node("t", "u", "assistant", "search('Porto')", recipient="browser"),
            node("a", "t", "assistant", "A fine city."),
        ]
    )
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("export/conversations.json", json.dumps([{"mapping": mapping, "current_node": "a"}]))
    records = read_records("export.zip", content.getvalue())
    assert [(each.role, each.text) for each in records] == [("user", "I live in Porto."), ("assistant", "A fine city.")]
    assert records[0].time.year == 2023


def test_an_export_reads_back_whole():
    records = read_records("a.jsonl", CLEAN.encode())
    assert read_records("b.jsonl", "\n".join(map(export_line, records)).encode()) == records


@pytest.mark.parametrize(("name", "words"), [("a.pdf", "It reads"), ("a.zip", "damaged"), ("a.txt", "not UTF-8")])
def test_other_files_are_refused(name, words):
    with pytest.raises(BadInput, match=words):
        read_records(name, "text".encode("utf-16-le"))
