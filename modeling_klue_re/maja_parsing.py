"""Words, parts of speech and a dependency tree, from spaCy."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from .schema import Span

_UNUSED = ["ner", "lemmatizer", "senter"]


class Parse(NamedTuple):
    words: list[Span]
    parts_of_speech: list[str]
    dependencies: list[str]
    heads: list[int]  # the one root is its own head

    def ancestry(self, word: int) -> list[int]:
        """From `word` up to the root."""
        line = [word]
        while self.heads[line[-1]] != line[-1]:
            line.append(self.heads[line[-1]])
        return line


Parser = Callable[[Sequence[str]], Iterator[Parse]]


@cache
def load_parser(name: str) -> Parser:
    try:
        import spacy
        from spacy.tokens import Doc

        nlp = spacy.load(name, exclude=_UNUSED)
    except ImportError:
        raise ImportError(f"maja needs spaCy: pip install spacy && python -m spacy download {name}") from None
    except OSError:
        raise ImportError(f"the spaCy model {name} is not installed: python -m spacy download {name}") from None

    def parse(texts: Sequence[str]) -> Iterator[Parse]:
        tokens = [[token for token in nlp.make_doc(text) if not token.is_space] for text in texts]
        docs = (
            Doc(
                nlp.vocab,
                [unicodedata.normalize("NFC", token.text) for token in own],
                [bool(token.whitespace_) for token in own],
                sent_starts=[index == 0 for index in range(len(own))],
            )
            for own in tokens
        )
        for own, doc in zip(tokens, nlp.pipe(docs, batch_size=64), strict=True):
            root = next(token.i for token in doc if token.head.i == token.i)
            yield Parse(
                [(token.idx, token.idx + len(token)) for token in own],
                [token.pos_ for token in doc],
                [token.dep_ for token in doc],
                [root if token.head.i == token.i else token.head.i for token in doc],
            )

    return parse
