"""The entity pairs of unlabelled data, which may be plain text."""

from collections.abc import Iterator
from itertools import batched, permutations
from typing import Any

from data_scripts import Data, InputError
from data_scripts.reading import Table
from modeling_klue_re.batching import WINDOW
from modeling_klue_re.extraction_tagger import Tagger
from modeling_klue_re.text_sentences import pair_record, split_document

from ...entity_types import with_types
from ...progress import progress


def unlabelled_pairs(data: Data, tagger: Tagger | None) -> list[Any]:
    """Its records, or each pair of the entities that the `tagger` finds in its sentences."""
    if data.kind != "texts":
        return list((with_types(data, "ignored", tagger) if tagger else data).records(labels="ignored"))
    if not tagger:
        raise InputError(f"{data} is plain text. To find its entities, give --ner_model or --word_list")
    if not (pairs := list(_found_pairs(data, tagger))):
        raise InputError(f"{data} has no sentence in which two entities were found")
    return list(Data(Table(str(data), pairs, is_read=True)).records(labels="ignored"))


def _found_pairs(data: Data, tagger: Tagger) -> Iterator[dict[str, Any]]:
    sentences = [one for text in data.documents(annotated=False) for one in split_document(text, tagger.too_long)]
    for window in batched(progress(sentences, "finding entities", unit="sentences"), WINDOW):
        for sentence, entities in zip(window, tagger.find(window), strict=True):
            sentence.entities = entities
            yield from (pair_record(sentence, *ends) for ends in permutations(range(len(entities)), 2))
