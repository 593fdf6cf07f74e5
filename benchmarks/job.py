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
    trained: Path | None = None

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

    def inputs(self) -> list[Any]:
        """The `records`, or the lines of a text."""
        if self.data.suffix != ".txt":
            return self.records()
        return [{"text": line} for line in self.data.read_text("utf-8").splitlines() if line.strip()]

    def write(self, name: str, rows: Iterable[object]) -> Path:
        return write_rows(self.folder / name, rows)

    def read(self, name: str) -> list[Any]:
        return list(map(json.loads, (self.folder / name).read_bytes().splitlines()))

    def random_backbone(self, *, width: int, layers: int, dropout: float = 0.1) -> str:
        """An XLM-R of this shape, with the tokenizer of `model`."""
        from transformers import AutoModel, AutoTokenizer, XLMRobertaConfig

        if not (folder := self.folder / f"backbone_{layers}x{width}").exists():
            tokenizer = AutoTokenizer.from_pretrained(self.model)
            config = XLMRobertaConfig(vocab_size=len(tokenizer), max_position_embeddings=514, type_vocab_size=1)
            config.hidden_size, config.intermediate_size, config.hidden_dropout_prob = width, 4 * width, dropout
            config.num_hidden_layers, config.num_attention_heads = layers, max(width // 64, 1)
            for part in AutoModel.from_config(config), tokenizer:
                part.save_pretrained(folder)
        return str(folder)

    def untrained_model(self) -> Path:
        """The backbone with a head after one step, which is as fast as a trained one."""
        if not (folder := self.folder / "untrained").exists():
            rows = self.write("some.jsonl", self.records()[:2000])
            files = {"train_file": rows, "model_name_or_path": self.model, "output_dir": folder}
            command("train", marker_style=MARKER_STYLE, max_steps=1, save_strategy="no", validation_share=0.01, **files)
        return folder
