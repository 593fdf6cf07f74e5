"""A project defines its own layers and their features. Here they become entities and relations."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...rows.marks import SCALES
from ...schema import Row
from ..items import UNLABELLED, ends, entity_at, with_score

_OURS = ("score", "attributes", "assertion", "symmetric")
_USUAL = ("label", "value")
_LABEL = re.compile(r"(?i)(label|value|type|class|category|kind|tag|relation)$")
_NO_LABEL = re.compile(rf"(?i).*(comment|note|remark)s?|identifier|{'|'.join((*_OURS, *SCALES))}")


def is_wanted(layer: str) -> bool:
    """Of the built-in layers, all but one are linguistic: tokens, lemmas, dependencies and so on."""
    return layer.endswith(".NamedEntity") or not layer.startswith(("de.tudarmstadt.ukp.", "org.dkpro.", "uima."))


@dataclass
class Layers:
    """`spans` have a start, an end, a layer and features. `arcs` have two keys of those, a layer and features."""

    text: str
    spans: dict[object, tuple[int, int, str, Row]] = field(default_factory=dict)
    arcs: list[tuple[object, object, str, Row]] = field(default_factory=list)

    def document(self, chosen: dict[str, str], notes: Counter[str]) -> Row:
        """`chosen` has the feature that labels each layer, so that the documents of one export agree."""
        by_layer = defaultdict(list)
        for *_, layer, features in (*self.spans.values(), *self.arcs):
            by_layer[layer].append(features)
        for layer, annotations in by_layer.items():
            chosen[layer] = chosen.get(layer) or _label_feature(annotations)
            if chosen[layer] not in ("", *_USUAL):
                notes[f"annotations of {layer}, labelled by their feature {chosen[layer]!r}"] += len(annotations)
        spans = {key: span for key, span in self.spans.items() if span[0] < span[1]}  # others are about the whole text
        numbers = {key: number for number, key in enumerate(spans)}
        entities, relations = [], []
        for start, end, layer, features in spans.values():
            own, others = _sorted(features)
            own["concept"] = others.pop(_concept_feature(others), None)
            entity = entity_at(self.text, start, end, others.pop(chosen[layer], None) or layer.rpartition(".")[2])
            attributes = [name if str(value).lower() == "true" else f"{name}={value}" for name, value in others.items()]
            entities.append(entity | {"attributes": attributes} | own)
        for source, target, layer, features in self.arcs:
            own, others = _sorted(features)
            label = others.pop(chosen[layer], None) or UNLABELLED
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


def _label_feature(annotations: Sequence[Row]) -> str:
    """The one with the likeliest name, or else the first that holds text. Empty, if that one is never set."""

    def is_text(value: object) -> bool:
        return isinstance(value, str) and not re.match(r"(true|false)\Z|https?://", value)

    values = {name: [one[name] for one in annotations if one.get(name) not in (None, "")] for name in annotations[0]}
    names = [name for name, own in values.items() if not _NO_LABEL.fullmatch(name)]
    names = [name for name in names if name in _USUAL or all(map(is_text, values[name]))]
    names.sort(key=lambda name: (not _LABEL.search(name), not values[name], name not in _USUAL, not _LABEL.match(name)))
    return names[0] if names and values[names[0]] else ""
