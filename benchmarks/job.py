"""What to time: the rows and the model."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from data_scripts import Record, read_records
from data_scripts.output import json_line

LENGTHS = ("mixed", "short", "long")
MARKER_STYLE = "typed_punctuation_korean"


def write_rows(path: Path, records: Iterable[object]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(map(json_line, records))
    return path


@dataclass(frozen=True)
class Job:
    data: Path
    model: str
    rows: int
    length: str
    rounds: int
    only: list[str]
    folder: Path

    def records(self) -> list[Record]:
        """All rows, shuffled. `short` is the shortest quarter, and `long` adds three other sentences to each."""
        records = list(read_records(self.data))
        if self.length == "short":
            records = sorted(records, key=lambda record: len(record["sentence"]))[: len(records) // 4]
        random.Random(0).shuffle(records)
        if self.length == "long":
            sentences = [record["sentence"] for record in (*records, *records[:3])]
            for index, record in enumerate(records):
                record["sentence"] = " ".join(sentences[index : index + 4])
        return records

    def write(self, name: str, records: Iterable[object]) -> Path:
        return write_rows(self.folder / name, records)

    def untrained_model(self) -> Path:
        """The backbone with a fresh head, which is as fast as a trained one."""
        from klue_re.loading import load_pretrained
        from klue_re.training.assembly import assemble
        from klue_re.training.data import load_corpus
        from klue_re.training.settings import Settings

        folder = self.folder / "untrained"
        if not folder.exists():
            settings = Settings(train_file=self.data, marker_style=MARKER_STYLE)
            for part in assemble(settings, load_corpus(settings, typed=True), *load_pretrained(self.model)):
                part.save_pretrained(folder)
        return folder
