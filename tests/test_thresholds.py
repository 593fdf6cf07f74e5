from dataclasses import replace

from transformers import AutoModel, AutoTokenizer

from klue_re.training.extraction.validation import Validation
from modeling_klue_re.extraction import Extraction
from modeling_klue_re.schema import Entity, Relation


def test_many_easy_entities_do_not_raise_the_threshold_of_relations(extractor, monkeypatch):
    model, tokenizer = (kind.from_pretrained(extractor("joint")) for kind in (AutoModel, AutoTokenizer))
    entity_type, label = model.config.entity_types[0], "causes"
    entities = [Entity(((4 * at, 4 * at + 3),), entity_type) for at in range(20)]
    gold = {
        "id": "0",
        "text": " ".join(["tos"] * 20),
        "entities": [
            {"text": "tos", "type": entity_type, "spans": [[*one.spans[0]]], "attributes": []} for one in entities
        ],
        "relations": [{"subject": 0, "object": at, "label": label} for at in range(1, 11)],
    }
    # A third of the doubtful ones are right. They raise the F1 of relations, and lower that of everything together.
    sure = [Relation(0, at, label, 0.95) for at in (1, 2)]
    doubtful = [Relation(0, at, label, 0.35) for at in range(8, 17)]

    def annotate(sentences, threshold=None):
        least = threshold or model.config.thresholds["relation"]
        found = [one for one in sure + doubtful if one.score > least]
        return [replace(one, entities=entities, relations=found) for one in sentences]

    monkeypatch.setattr(model, "annotate", annotate)
    monkeypatch.setattr(model, "keep_states", lambda examples: None)
    model.config.thresholds["relation"] = 0.5
    Validation([gold], Extraction(model, tokenizer), list).tune()
    assert model.config.thresholds["relation"] == 0.3
