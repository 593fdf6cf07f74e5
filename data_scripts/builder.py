"""The reader as a `datasets` builder."""

from collections.abc import Iterator, Mapping
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from datasets import DatasetInfo, Features, GeneratorBasedBuilder, SplitGenerator, Value
from datasets.exceptions import DatasetGenerationError

from .errors import InputError
from .reading import ReadOptions, read_records
from .rows.pairs import ROLES

_TEXT, _OFFSET = Value("string"), Value("int32")
_ENTITY = {"word": _TEXT, "start_idx": _OFFSET, "end_idx": _OFFSET, "type": _TEXT}
FEATURES = Features(
    guid=_TEXT,
    sentence=_TEXT,
    subject_entity=_ENTITY,
    object_entity=_ENTITY,
    label=_TEXT,
    source=_TEXT,
    assertion=_TEXT,
    augmented_from=_TEXT,
)


class RelationRecords(GeneratorBasedBuilder):
    """Builds a data set of records from one file for each split.

    The cache is keyed on the files' content, the options and the reader's own code, so it is never stale.
    """

    def __init__(self, files: Mapping[str, str | Path], options: ReadOptions | None = None, **kwargs: Any) -> None:
        self.files = {split: Path(path) for split, path in files.items()}
        self.options = options
        key = sha256(repr((list(self.files), options)).encode())
        for path in (*self.files.values(), *sorted(Path(__file__).parent.rglob("*.py"))):
            with path.open("rb") as file:
                key.update(file_digest(file, "sha256").digest())
        super().__init__(config_name=key.hexdigest()[:32], **kwargs)

    def download_and_prepare(self, *args: Any, **kwargs: Any) -> None:
        try:
            super().download_and_prepare(*args, **kwargs)
        except DatasetGenerationError as error:
            if isinstance(error.__cause__, InputError):  # its message names the file and the row
                raise error.__cause__ from None
            raise

    def _info(self) -> DatasetInfo:
        return DatasetInfo(features=FEATURES)

    def _split_generators(self, dl_manager: object) -> list[SplitGenerator]:
        return [SplitGenerator(split, {"path": path}) for split, path in self.files.items()]

    def _generate_examples(self, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in enumerate(read_records(path, self.options)):
            row: dict[str, Any] = {name: record.get(name) for name in FEATURES}
            yield number, row | {role: {key: row[role][key] for key in _ENTITY} for role in ROLES}
