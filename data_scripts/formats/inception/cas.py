"""A UIMA CAS, through dkpro-cassis."""

import json
from types import ModuleType
from typing import Any

from ...errors import InputError
from ...schema import Row
from ..items import trimmed_cover, xml_safe
from .layers import Layers, is_wanted

TYPE_SYSTEM = "TypeSystem.xml"

# The layers of INCEpTION's basic project, with further features.
_SPAN, _RELATION = "custom.Span", "custom.Relation"
_STRING, _ANNOTATION = "uima.cas.String", "uima.tcas.Annotation"
_FEATURES = {
    _SPAN: dict.fromkeys(("label", "identifier", "attributes", "score"), _STRING),
    _RELATION: dict.fromkeys(("label", "assertion", "symmetric", "score"), _STRING)
    | dict.fromkeys(("Governor", "Dependent"), _ANNOTATION),
}


def _cassis() -> ModuleType:
    try:
        import cassis
    except ImportError:
        raise InputError("a UIMA CAS needs dkpro-cassis: pip install 'klue-re[inception]'") from None
    return cassis


def parse_cas(content: str, type_system: str | None) -> Layers:
    """XMI needs its `type_system`, and JSON has its own."""
    cassis = _cassis()
    try:
        if type_system:
            cas = cassis.load_cas_from_xmi(content, cassis.load_typesystem(type_system))
        else:
            cas = cassis.load_cas_from_json(content)
    except Exception as error:  # its errors share no other class
        raise InputError(f"it is no sound CAS: {error}") from None
    layers = Layers(cas.sofa_string or "")
    for one in sorted(cas.select(_ANNOTATION), key=lambda one: one.xmiID):
        if is_wanted(layer := one.type.name):
            values = {feature.name: one.get(feature.name) for feature in one.type.all_features}
            features = {
                name: value
                for name, value in values.items()
                if name not in ("begin", "end") and isinstance(value, str | int | float | None)
            }
            if values.get("Governor") is not None:
                layers.arcs.append((one.Governor.xmiID, one.Dependent.xmiID, layer, features))
            elif "referenceType" not in values:  # a link of a chain
                layers.spans[one.xmiID] = one.begin, one.end, layer, features
    return layers


def own_types() -> Any:
    types = _cassis().TypeSystem()
    for name, features in _FEATURES.items():
        layer = types.create_type(name, _ANNOTATION)
        for feature, kind in features.items():
            types.create_feature(layer, feature, kind)
    return types


def to_xmi(document: Row, types: Any) -> str:
    cas = _cassis().Cas(types, sofa_string=xml_safe(document["text"]))

    def add(layer: str, begin: int, end: int, features: Row, **links: Any) -> Any:
        texts = {
            name: xml_safe(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
            for name, value in features.items()
            if _FEATURES[layer].get(name) == _STRING and value not in (None, [])
        }
        cas.add(annotation := types.get_type(layer)(begin=begin, end=end, **texts, **links))
        return annotation

    spans = [
        add(
            _SPAN, *trimmed_cover(document["text"], one), one | {"label": one["type"], "identifier": one.get("concept")}
        )
        for one in document.get("entities", [])
    ]
    for one in document.get("relations", []):
        source, target = spans[one["subject"]], spans[one["object"]]
        add(_RELATION, target.begin, target.end, one, Governor=source, Dependent=target)
    return cas.to_xmi()
