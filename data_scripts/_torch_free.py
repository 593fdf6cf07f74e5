"""Loads the model code's schema, sentence splitter and assertion rules without the rest of it.

They live there because a checkpoint needs them. Importing that package registers the models with `transformers`, which
takes seconds, so its `__init__` waits until something imports the package itself.
"""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec

_PACKAGE = "modeling_klue_re"
_MODULES = ("schema", "text_cuts", "text_sentences", "assertion", "pair_context")

if _PACKAGE not in sys.modules and (_spec := find_spec(_PACKAGE)):
    sys.modules[_PACKAGE] = module_from_spec(_spec)
    try:
        for _name in _MODULES:
            import_module(f"{_PACKAGE}.{_name}")
    finally:
        del sys.modules[_PACKAGE]
