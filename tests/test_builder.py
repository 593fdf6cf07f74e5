import os

import pytest
from tiny import record, write_jsonl

from data_scripts import InputError
from data_scripts.builder import RelationRecords


def build(path):
    builder = RelationRecords({"train": path}, cache_dir=str(path.parent / "cache"))
    builder.download_and_prepare()
    return builder.as_dataset()["train"].to_list()


def test_an_edit_is_never_answered_from_the_cache(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [record(label="one")])
    saved = path.stat()
    assert build(path) == [record(label="one") | {"assertion": None, "augmented_from": None}]
    write_jsonl(path, [record(label="two")])
    os.utime(path, ns=(saved.st_atime_ns, saved.st_mtime_ns))
    assert build(path) == [record(label="two") | {"assertion": None, "augmented_from": None}]


def test_streaming(tmp_path):
    builder = RelationRecords({"test": write_jsonl(tmp_path / "a.jsonl", [record()])})
    assert list(builder.as_streaming_dataset("test")) == [record() | {"assertion": None, "augmented_from": None}]


def test_a_bad_span_names_file_and_row(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [record(), record() | {"sentence": "Bob works at Acme."}])
    with pytest.raises(InputError, match=r"(?s)a\.jsonl.*row 2"):
        build(path)
