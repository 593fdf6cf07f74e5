"""What a person types into the demo, as the input of a model that labels pairs."""

import sys

from data_scripts.errors import quote
from data_scripts.rows.cells import as_text, clean
from modeling_klue_re.pair_input import Pair, parse_markup
from modeling_klue_re.pair_tokenizer_base import PairTokenizer
from modeling_klue_re.schema import Entity


def pair_of(sentence: str, subject: str, subject_type: str, object_: str, object_type: str) -> Pair:
    """Each entity is named in its field, or marked in the sentence, which tells apart a word that occurs twice."""
    text, marked = parse_markup(clean(as_text(sentence)))
    if not text.strip():
        raise ValueError("the sentence is empty")
    ends = []
    for role, tag, word, chosen in ("subject", "subj", subject, subject_type), ("object", "obj", object_, object_type):
        found = marked.get(tag) or _find(clean(word).strip(), text, role, tag)
        ends.append(Entity.at(*found.cover, found.type or chosen))
    if ends[0].cover == ends[1].cover:
        raise ValueError("the subject and the object are the same mention, and a relation needs two")
    return Pair(text, *ends)


def share_read(pair: Pair, tokenizer: PairTokenizer) -> float:
    """Of its tokens. The tokenizer cuts off the rest."""
    limits = tokenizer.model_max_length, sys.maxsize
    read, whole = (len(tokenizer.encode_pairs([pair], limit)["input_ids"][0]) for limit in limits)
    return read / whole


def _find(word: str, text: str, role: str, tag: str) -> Entity:
    if not word:
        raise ValueError(f"name the {role}, or mark it in the sentence between <{tag}> and </{tag}>")
    if (start := text.find(word)) < 0:
        raise ValueError(f"the {role} {quote(word)} is not in the sentence")
    if start != text.rfind(word):
        advice = f"In the sentence, write the one that you mean as <{tag}>{word}</{tag}>"
        raise ValueError(f"the {role} {quote(word)} occurs more than once. {advice}")
    return Entity.at(start, start + len(word))
