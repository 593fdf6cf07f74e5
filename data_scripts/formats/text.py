"""Plain text: a `.txt` file, or a folder of them. Each is one text."""

from . import Format, Items, Source
from .source import read_text


class Text(Format):
    name = "text"
    holds = ()
    is_general = True

    def detect(self, source: Source) -> bool:
        return bool(source.files([".txt"])) or (source.suffix == ".txt" and not source.is_binary)

    def read(self, source: Source) -> Items:
        for name, path in (source.files([".txt"]) or {source.path.stem: source.path}).items():
            yield path.name, {"id": name, "text": read_text(path)}
