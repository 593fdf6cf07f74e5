"""Plain text: a `.txt` file, or a folder of them. Each is one text."""

from ..errors import InputError
from . import Format, Items, Source
from .source import read_text


class Text(Format):
    name = "text"
    holds = ()
    is_general = True

    def detect(self, source: Source) -> bool:
        return bool(source.files([".txt"])) or (source.suffix == ".txt" and not source.is_binary)

    def read(self, source: Source) -> Items:
        if not source.is_folder:
            yield 1, {"id": source.path.stem, "text": read_text(source.path)}
        for name, path in source.files([".txt"]).items():
            try:
                yield name + path.suffix, {"id": name, "text": read_text(path)}
            except InputError as error:
                yield name + path.suffix, error
