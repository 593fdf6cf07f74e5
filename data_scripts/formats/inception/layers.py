"""A project defines its own layers and their features. Here they become entities and relations."""

from dataclasses import dataclass, field

from ...schema import Row
from ..items import UNLABELLED, ends, entity_at, with_score

_OURS = ("score", "attributes", "assertion", "symmetric")


def is_wanted(layer: str) -> bool:
    """Of the built-in layers, all but one are linguistic: tokens, lemmas, dependencies and so on."""
    return layer.endswith(".NamedEntity") or not layer.startswith(("de.tudarmstadt.ukp.", "org.dkpro.", "uima."))


@dataclass
class Layers:
    """`spans` have a start, an end, a layer and features. `arcs` have two keys of those, a layer and features."""

    text: str
    spans: dict[object, tuple[int, int, str, Row]] = field(default_factory=dict)
    arcs: list[tuple[object, object, str, Row]] = field(default_factory=list)

    def document(self) -> Row:
        spans = {key: span for key, span in self.spans.items() if span[0] < span[1]}  # others are about the whole text
        numbers = {key: number for number, key in enumerate(spans)}
        entities, relations = [], []
        for start, end, layer, features in spans.values():
            own, others = _sorted(features)
            own["concept"] = others.pop(_concept_feature(others), None)
            entity = entity_at(self.text, start, end, _label(others) or layer.rpartition(".")[2])
            attributes = [name if str(value).lower() == "true" else f"{name}={value}" for name, value in others.items()]
            entities.append(entity | {"attributes": attributes} | own)
        for source, target, _, features in self.arcs:
            own, others = _sorted(features)
            label = _label(others) or UNLABELLED
            relations.append(others | own | ends(numbers, source, target) | {"label": label})
        return {"text": self.text, "entities": entities, "relations": relations}


def _sorted(features: Row) -> tuple[Row, Row]:
    """Those that are set: the ones with a name of our schema, and the others."""
    given = {name: value for name, value in features.items() if value is not False and value not in (None, "", "false")}
    own = with_score({name: given.pop(name) for name in _OURS if name in given})
    return own, given


def _concept_feature(features: Row) -> str:
    links = (name for name, value in features.items() if str(value).startswith(("http://", "https://")))
    return "identifier" if "identifier" in features else next(links, "")


def _label(features: Row) -> str | None:
    """Takes it out of the features."""
    texts = (name for name, value in features.items() if isinstance(value, str) and value != "true")
    return features.pop(next(filter(features.get, ("label", "value")), None) or next(texts, ""), None)
