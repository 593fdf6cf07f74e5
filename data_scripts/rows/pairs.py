"""Documents as records, for the models that label one pair."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations
from typing import Any

from modeling_klue_re.text_sentences import pair_record, split_document

from ..documents import Document
from ..errors import as_input_error
from ..labels import NO_RELATION


def as_records(documents: Iterable[Document]) -> Iterator[dict[str, Any]]:
    """A row for each ordered pair of entities in a sentence, and one more for each further label of the pair."""
    for document in documents:
        with as_input_error(document["id"]):
            sentences = split_document(document)
        for sentence in sentences:
            labels: dict[tuple[int, int], list[str]] = defaultdict(list)
            for relation in sentence.relations:
                labels[relation.subject, relation.object].append(relation.label)
                if relation.symmetric:
                    labels[relation.object, relation.subject].append(relation.label)
            for subject, object_ in permutations(range(len(sentence.numbers)), 2):
                guid = f"{document['id']}:{sentence.numbers[subject]}:{sentence.numbers[object_]}"
                for copy, label in enumerate(dict.fromkeys(labels[subject, object_] or [NO_RELATION])):
                    names = {"guid": f"{guid}:{copy}" if copy else guid, "label": label, "source": document["id"]}
                    yield pair_record(sentence, subject, object_) | names
