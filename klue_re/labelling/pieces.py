"""Cuts a long text into pieces that a person or a language model can label at one go."""

from collections.abc import Iterator

from modeling_klue_re.schema import Span
from modeling_klue_re.text_sentences import sentence_spans

LONGEST = 2000  # characters


def pieces(text: str, within: Span) -> Iterator[Span]:
    """Runs of whole sentences. One that is too long by itself stays whole."""
    offset, run = within[0], None
    for start, end in sentence_spans(text[slice(*within)]):
        if run and offset + end - run[0] > LONGEST:
            yield run
            run = None
        run = run[0] if run else offset + start, offset + end
    if run:
        yield run
