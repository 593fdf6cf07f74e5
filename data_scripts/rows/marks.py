"""The fields with which annotators mark a relation as denied or doubted."""

from collections.abc import Mapping

from modeling_klue_re.schema import ATTRIBUTES

SCALES = ("assertion", "certainty", "factuality", "modality", "polarity")


def marked_assertion(fields: Mapping[str, object]) -> str | None:
    """From `Negated=true` or `Certainty=uncertain`. A denial outweighs a doubt."""
    marks = []
    for name, value in fields.items():
        if (name := str(name).lower().removeprefix("is_")) in SCALES:
            marks.append(ATTRIBUTES.get(str(value).strip().lower()))
        elif name in ATTRIBUTES and str(value).strip().lower() in ("true", "yes", "1", "1.0"):
            marks.append(ATTRIBUTES[name])
    return min(filter(None, marks), default=None)
