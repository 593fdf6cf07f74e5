"""The share of an extractor's triples that survives when a text with one sentence a line is laid out otherwise."""

import argparse
import json
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import batched
from pathlib import Path
from textwrap import fill
from typing import Any

from klue_re.loading import load_model
from modeling_klue_re.extraction import Extraction

_wrap = partial(fill, break_long_words=False)
LAYOUTS: dict[str, Callable[[str], str]] = {
    "72 columns": partial(_wrap, width=72),
    "45 columns": partial(_wrap, width=45),
    "quoted mail": partial(_wrap, width=72, initial_indent="> ", subsequent_indent="> "),
    "soft hyphens": partial(re.sub, r"(?<=\w{4})(?=\w{4})", "\xad"),
    "capitals": str.upper,
}


def triples(document: dict[str, Any]) -> Counter[tuple[str, str, str]]:
    names = [re.sub(r"\W", "", entity["text"].lower()) for entity in document["entities"]]
    return Counter((names[one["subject"]], one["label"], names[one["object"]]) for one in document["relations"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("text", type=Path)
    args = parser.parse_args()
    paragraphs = [" ".join(lines) for lines in batched(args.text.read_text("utf-8").splitlines(), 5, strict=False)]
    documents = ({"text": "\n\n".join(map(layout, paragraphs))} for layout in (str, *LAYOUTS.values()))
    plain, *others = map(triples, Extraction(*load_model(args.model))(documents))
    kept = {
        name: round((found & plain).total() / plain.total(), 3) for name, found in zip(LAYOUTS, others, strict=True)
    }
    print(json.dumps({"triples": plain.total(), "kept": kept}))


if __name__ == "__main__":
    main()
