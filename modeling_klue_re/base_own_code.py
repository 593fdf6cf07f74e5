"""Puts a user's own architecture into a checkpoint, where it imports from the files beside it."""

import ast
import inspect
import shutil
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from transformers.dynamic_module_utils import get_imports, get_relative_import_files

from .base_config import IS_INSTALLED, PACKAGE

_HERE = Path(__file__).parent


def is_foreign(cls: type) -> bool:
    return IS_INSTALLED and not cls.__module__.startswith(f"{PACKAGE}.")


def source_of(cls: type) -> Path:
    """The file of a user's class, if a checkpoint can carry it."""
    if cls.__module__ == "__main__":
        raise ValueError(f"a saved model carries its code, so {cls.__name__} needs a .py file of its own to import")
    path = Path(inspect.getfile(cls))
    if (_HERE / path.name).exists():
        raise ValueError(f"a saved model has a {path.name} of its own: give {path} another name")
    for name in set(get_imports(path)) - {PACKAGE}:
        is_beside = path.with_name(f"{name}.py").exists() or (path.with_name(name) / "__init__.py").exists()
        if is_beside or name in ("klue_re", "data_scripts"):
            raise ValueError(f"{path} imports {name}, which a saved model lacks: move what it needs into that one file")
    return path


def save_class(cls: type, folder: Path, entry: type) -> None:
    """Write the file of `cls`, so that loading the class `entry` from `folder` imports it."""
    source = source_of(cls)
    lines = source.read_text("utf-8").splitlines(keepends=True)
    imports = [node for node in ast.walk(ast.parse("".join(lines))) if isinstance(node, ast.ImportFrom)]
    for node in sorted(imports, key=lambda node: -node.lineno):
        if (node.module or "").partition(".")[0] == PACKAGE:
            lines[node.lineno - 1 : node.end_lineno] = _from_beside(node, folder)
    (folder / source.name).write_text("".join(lines), "utf-8")
    if (importer := Path(inspect.getfile(entry))) != source:
        with (folder / importer.name).open("a", encoding="utf-8") as file:
            file.write(f"\nfrom .{source.stem} import {cls.__name__}\n")


def _from_beside(node: ast.ImportFrom, folder: Path) -> Iterator[str]:
    """The import's lines, each from the module that defines the name. Those modules are copied to `folder`."""
    for alias in node.names:
        module = import_module(node.module or "")
        if module.__name__ == PACKAGE:
            module = sys.modules[getattr(module, alias.name).__module__]
        path = Path(inspect.getfile(module))
        for needed in path, *map(Path, get_relative_import_files(path)):
            if not (folder / needed.name).exists():
                shutil.copyfile(needed, folder / needed.name)
        yield f"{' ' * node.col_offset}from .{path.stem} import {ast.unparse(alias)}\n"
