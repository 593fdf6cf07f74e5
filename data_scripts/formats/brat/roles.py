"""Which of a relation's two roles is its subject. Their place on the line means nothing in brat."""

import re
from pathlib import Path

from ..source import read_text

USUAL = ["Arg1", "Arg2"]

_DECLARATION = re.compile(r"(?m)^\s*(\S+)\s+([^\s:<]+):[^,\n]+,\s*([^\s:<]+):")
_SUBJECTS = {"from", "subject", "subj", "head", "source", "cause", "agent", "anaphor", "anaphora"}


class Roles:
    """A corpus's `annotation.conf` decides, then the roles' names, then the first line that has them."""

    def __init__(self) -> None:
        self._orders: dict[tuple[str, frozenset[str]], list[str]] = {}
        self._folders: set[Path] = set()

    def read_configuration(self, folder: Path) -> None:
        """As in brat, the nearest one in the folder or above it."""
        if folder in self._folders:
            return
        self._folders.add(folder)
        files = (one / "annotation.conf" for one in (folder, *folder.resolve().parents))
        if file := next(filter(Path.is_file, files), None):
            section = read_text(file).partition("[relations]")[2].partition("\n[")[0]
            for label, *roles in _DECLARATION.findall(section):
                self._orders[label, frozenset(roles)] = roles

    def order(self, label: str, roles: list[str]) -> list[str]:
        is_numbered = len({role.rstrip("0123456789") for role in roles}) == 1
        named = sorted(roles) if is_numbered else sorted(roles, key=lambda role: role.lower() not in _SUBJECTS)
        return named if named == USUAL else self._orders.setdefault((label, frozenset(roles)), named)
