"""Words, parts of speech and a dependency tree, from spaCy."""

import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from .schema import Span
from .text_cuts import cut_words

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


@cache
def load_parser(name: str) -> Callable[..., Iterator[Parse]]:
    """It takes texts, and the `cuts` that divide spaCy's words further."""
    try:
        import spacy
        from spacy.tokens import Doc

        nlp = spacy.load(name, exclude=_UNUSED)
    except ImportError:
        raise ImportError(f"maja needs spaCy: pip install spacy && python -m spacy download {name}") from None
    except OSError:
        raise ImportError(f"the spaCy model {name} is not installed: python -m spacy download {name}") from None

    def words_of(text: str, cuts: Collection[str]) -> list[Span]:
        tokens = (token for token in nlp.make_doc(text) if not token.is_space)
        return cut_words(text, [(token.idx, token.idx + len(token)) for token in tokens], cuts)

    def parse(texts: Sequence[str], cuts: Collection[str] = ()) -> Iterator[Parse]:
        words = [words_of(text, cuts) for text in texts]
        docs = (
            Doc(
                nlp.vocab,
                [unicodedata.normalize("NFC", text[start:end]) for start, end in own],
                [text.startswith(" ", end) for _, end in own],
                sent_starts=[index == 0 for index in range(len(own))],
            )
            for text, own in zip(texts, words, strict=True)
        )
        for own, doc in zip(words, nlp.pipe(docs, batch_size=64), strict=True):
            root = next(token.i for token in doc if token.head.i == token.i)
            yield Parse(
                own,
                [token.pos_ for token in doc],
                [token.dep_ for token in doc],
                [root if token.head.i == token.i else token.head.i for token in doc],
            )

    return parse
