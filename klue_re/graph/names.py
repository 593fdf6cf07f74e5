"""How names are compared, and the user's table of aliases."""

import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from data_scripts import Data, InputError, ReadOptions
from data_scripts.errors import quote
from data_scripts.rows.cells import as_name, clean
from data_scripts.rows.columns import Columns
from data_scripts.schema import Row
from modeling_klue_re.text_reading import read

_COLUMNS = Columns({"alias": ["alias"], "name": ["name", "canonical"]}, [["alias"], ["name"]])


def spelling(words: str) -> str:
    """Without the text's layout, such as a line break."""
    return " ".join((words if words.isascii() and words.isprintable() else clean(read(words).text)).split())


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().replace("’", "'")


def is_caseless(name: str) -> bool:
    return name.lower() == name.upper() and any(map(str.isalpha, name))


class _AliasTable(Data):
    def pairs(self) -> Iterator[Row]:
        def pair(cells: Row, *_: object) -> Row:
            names = {column: spelling(as_name(cell) or "") for column, cell in cells.items()}
            if not all(names.values()):
                raise InputError("it needs both an alias and a name")
            return names

        return self._checked(self._items(), _COLUMNS, pair)


def read_aliases(source: Any, skip_bad_rows: bool) -> dict[str, str]:
    """The final name of each folded alias, and of each folded name."""
    if isinstance(source, Mapping):
        source = [{"alias": alias, "name": name} for alias, name in source.items()]
    table = _AliasTable([] if source is None else source, ReadOptions(skip_bad_rows=skip_bad_rows))
    if table.is_empty and not table.path:
        return {}
    names: dict[str, str] = {}
    for row in table.pairs():
        if folded(earlier := names.setdefault(folded(row["alias"]), row["name"])) != folded(row["name"]):
            raise InputError(f"{table}: {quote(row['alias'])} is an alias of {quote(earlier)} and {quote(row['name'])}")

    def final(name: str) -> str:
        seen = set()
        while (following := names.get(folded(name), name)) != name:
            if name in seen:
                raise InputError(f"{table}: the aliases of {quote(name)} lead in a circle")
            seen.add(name)
            name = following
        return name

    return {key: final(name) for alias, name in names.items() for key in (alias, folded(name))}
