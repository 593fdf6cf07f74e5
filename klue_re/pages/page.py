"""A page as a list of sections, written as one self-contained HTML file or printed as tables."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as PrintedTable

from data_scripts.output import whole_file

# Autoescaping keeps users' text as text. Only what the templates and the plots make is `Markup`.
_TEMPLATES = Environment(
    loader=PackageLoader("klue_re.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
UNCHECKED = "not checked"


@dataclass
class Table:
    """Cells are text, counts or `Figure`s. Only text is set to the left. A terminal leaves out `Markup`."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def numeric(self) -> list[bool]:
        return [any(isinstance(row[at], int | Figure) for row in self.rows) for at in range(len(self.header))]

    def cells(self) -> list[list[object]]:
        return [[f"{cell:,}" if isinstance(cell, int) else cell for cell in row] for row in self.rows]

    def __html__(self) -> Markup:
        return render("table.html", table=self)


class Figure(str):
    """A number that is already formatted."""


def percent(part: float, whole: float) -> Figure:
    return Figure(f"{part / whole:.1%}" if whole else "–")


def score_of(item: Mapping[str, Any]) -> Figure:
    return Figure(f"{item['score']:.3f}" if isinstance(item.get("score"), int | float) else "")


def assertion_of(item: Mapping[str, Any]) -> str:
    return item.get("assertion", "") or UNCHECKED * ("assertion" in item)


_TEMPLATES.filters |= {"assertion": assertion_of, "score": score_of}


@dataclass
class Section:
    title: str
    note: str = ""
    table: Table | None = None
    pictures: Sequence[Markup] = field(default_factory=list)


def public_names(names: Sequence[str]) -> list[str]:
    """A page may be passed on, so it shows no more of a local path than tells it from the others."""
    paths = {name: Path(os.path.abspath(name)) for name in names if Path(name).exists()}  # noqa: PTH100  # a link keeps its name
    sharers = Counter(path.name for path in set(paths.values()))
    short = {name: "/".join(path.parts[-2:]) if sharers[path.name] > 1 else path.name for name, path in paths.items()}
    return [short.get(name, name) for name in names]


def render(template: str, **values: Any) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render(**values))


def embedded(parts: Sequence[Markup]) -> str:
    """With their styles, for a page that is not ours."""
    return str(render("embedded.html", parts=parts))


def write_page(path: Path, title: str, subtitle: str, sections: Sequence[Section]) -> None:
    page = render("page.html", title=title, subtitle=subtitle, sections=sections)
    with whole_file(path) as file:
        file.write(page)


def print_tables(sections: Sequence[Section]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    for section in sections:
        if section.table is None:
            continue
        console.print(f"\n{_printable(section.title)}", style="bold")
        if section.note:
            console.print(_printable(section.note))
        if section.table.rows:
            is_text = [not isinstance(cell, Markup) for cell in section.table.rows[0]]
            names = compress(zip(section.table.header, section.table.numeric(), strict=True), is_text)
            columns = (
                Column(_printable(name), justify="right" if right else "left", overflow="fold") for name, right in names
            )
            table = PrintedTable(*columns, box=box.SIMPLE_HEAD, show_edge=False)
            for row in section.table.cells():
                table.add_row(*map(_printable, compress(row, is_text)))
            console.print(table)


def _printable(value: object) -> str:
    """A terminal would obey control characters."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(value))
