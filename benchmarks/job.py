"""What to time: the rows and the model."""

import json
import random
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LENGTHS = ("mixed", "short", "long")
SMALL_BACKBONE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MARKER_STYLE = "typed_punctuation_korean"


def command(*argv: object, **flags: object) -> list[Any]:
    """Run `klue-re` in a process of its own, and return the JSON lines that it prints."""
    words = [*map(str, argv), *(f"--{name}={value}" for name, value in flags.items())]
    return list(map(json.loads, subprocess.check_output([sys.executable, "-m", "klue_re", *words]).splitlines()))


def write_rows(path: Path, rows: Iterable[object]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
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

    def records(self) -> list[Any]:
        """All rows, shuffled. `short` is the shortest quarter, and `long` adds three other sentences to each."""
        records = command("convert", self.data)
        if self.length == "short":
            records = sorted(records, key=lambda record: len(record["sentence"]))[: len(records) // 4]
        random.Random(0).shuffle(records)
        if self.length == "long":
            sentences = [record["sentence"] for record in (*records, *records[:3])]
            for index, record in enumerate(records):
                record["sentence"] = " ".join(sentences[index : index + 4])
        return records

    def write(self, name: str, rows: Iterable[object]) -> Path:
        return write_rows(self.folder / name, rows)

    def read(self, name: str) -> list[Any]:
        return list(map(json.loads, (self.folder / name).read_bytes().splitlines()))

    def untrained_model(self, architecture: str = "rbert") -> Path:
        """The backbone with a head after one step, which is as fast as a trained one."""
        if not (folder := self.folder / f"untrained_{architecture}").exists():
            flags = f"--architecture={architecture} --marker_style={MARKER_STYLE} --max_steps=1 --save_strategy=no"
            rows = self.write("some.jsonl", self.records()[:2000])
            files = {"train_file": rows, "model_name_or_path": self.model, "output_dir": folder}
            command("train", *flags.split(), validation_share=0.01, **files)
        return folder
