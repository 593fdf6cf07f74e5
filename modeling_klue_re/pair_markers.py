"""The styles in which entities are marked."""

from typing import NamedTuple

KOREAN_TYPE_WORDS = {
    "PER": "사람",
    "ORG": "기관",
    "LOC": "지명",
    "DAT": "날짜",
    "TIM": "시간",
    "DUR": "기간",
    "MNY": "통화",
    "PNT": "비율",
    "NOH": "수량",
    "POH": "기타",
}


class Marker(NamedTuple):
    """What stands before and after an entity. `{type}` is the entity's type word."""

    opening: str
    closing: str


class Style(NamedTuple):
    subject: Marker
    object: Marker
    untyped: "Style | None" = None  # set on typed styles: what they become for data without types
    new_tokens: bool = False  # each marker is one token, added to the vocabulary
    hides_words: bool = False
    type_words: dict[str, str] = {}
    question: str = "What is the relation between {subject} and {object}?"


_ENTITY_MARKER = Style(Marker("[E1]", "[/E1]"), Marker("[E2]", "[/E2]"), new_tokens=True)
_PUNCTUATION = Style(Marker("@", "@"), Marker("#", "#"))

STYLES = {
    "none": Style(Marker("", ""), Marker("", "")),
    "entity_marker": _ENTITY_MARKER,
    "punctuation": _PUNCTUATION,
    "entity_replacement": Style(
        Marker("[SUBJ-{type}]", ""),
        Marker("[OBJ-{type}]", ""),
        untyped=Style(Marker("[SUBJ]", ""), Marker("[OBJ]", ""), new_tokens=True, hides_words=True),
        new_tokens=True,
        hides_words=True,
    ),
    "typed_marker": Style(
        Marker("[SUBJ-{type}]", "[/SUBJ-{type}]"),
        Marker("[OBJ-{type}]", "[/OBJ-{type}]"),
        untyped=_ENTITY_MARKER,
        new_tokens=True,
    ),
    "typed_punctuation": Style(Marker("@ * {type} *", "@"), Marker("# ^ {type} ^", "#"), untyped=_PUNCTUATION),
    # `&`, because WordPiece vocabularies spell word pieces with `#`.
    "typed_punctuation_korean": Style(
        Marker("@ * {type} *", "@"),
        Marker("& ^ {type} ^", "&"),
        untyped=Style(Marker("@", "@"), Marker("&", "&")),
        type_words=KOREAN_TYPE_WORDS,
        question="{subject}와 {object}의 관계는?",
    ),
}
