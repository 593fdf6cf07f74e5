"""A small invented corpus in brat, with nested, discontinuous and negated entities, and a stand-in for the parser."""

import random
import re

from modeling_klue_re.maja_parsing import Parse

ILLS = ["asma", "gripe", "tos", "fiebre", "dolor agudo", "anemia", "presión alta", "sarampión"]
ORGANS = ["pulmón", "hígado", "piel", "sangre", "corazón"]
# `[name:Type words]` marks a fragment of an entity. `!` negates it.
_TEMPLATES = [
    ("La [a:Concept {ill}] [v:Action afecta] el [b:Concept {organ}].", "subject v a", "target v b"),
    ("El [b:Concept {organ}] no [v:Action! causa] [a:Concept {ill}].", "subject v b", "target v a", "causes v a"),
    ("[a:Concept {ill}] se llama [b:Concept {other}].", "same-as a b"),
    ("Hay [a:Concept [b:Concept cáncer] de {organ}] y [b:Concept de mama].",),
    ("Nada que ver aquí.",),
]


def write_brat(path, text, annotations):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".txt").write_bytes(text.encode())
    path.with_suffix(".ann").write_bytes(annotations.encode())
    return path.with_suffix(".ann")


def write_corpus(path, sentences, seed=0):
    draw, text, lines = random.Random(seed), "", []
    for number in range(sentences):
        template, *relations = _TEMPLATES[number % len(_TEMPLATES)]
        ill, other = draw.sample(ILLS, 2)
        marked, opened, entities = template.format(ill=ill, other=other, organ=draw.choice(ORGANS)), [], {}
        for name, kind, closing, words in re.findall(r"\[(\w):(\S+) |(\])|([^\[\]]+)", marked):
            if name:
                opened.append((name, kind, len(text)))
            elif closing:
                name, kind, start = opened.pop()
                entities.setdefault(name, (kind, []))[1].append((start, len(text)))
            text += words
        text += "\n"
        ids = {name: f"T{10 * number + index}" for index, name in enumerate(entities)}
        for name, (kind, spans) in entities.items():
            offsets, words = ";".join(f"{a} {b}" for a, b in spans), " ".join(text[a:b] for a, b in spans)
            lines.append(f"{ids[name]}\t{kind.rstrip('!')} {offsets}\t{words}")
            if kind.endswith("!"):
                lines.append(f"A{number}\tNegated {ids[name]}")
        for label, first, second in map(str.split, relations):
            equivalence = f"*\t{label} {ids[first]} {ids[second]}"
            lines.append(
                equivalence if label == "same-as" else f"R{len(lines)}\t{label} Arg1:{ids[first]} Arg2:{ids[second]}"
            )
    return write_brat(path, text, "\n".join(lines) + "\n")


def given_parser(_name):
    """Each word hangs from the one at half its position."""

    def parse(texts, _cuts=()):
        for text in texts:
            words = [word.span() for word in re.finditer(r"\w+|\S", text)]
            tags = ["WORD" if text[start].isalnum() else "PUNCT" for start, _ in words]
            yield Parse(words, tags, ["dep"] * len(words), [index // 2 for index in range(len(words))])

    return parse


def without_scores(document):
    left_out = "score", "assertion"
    return {
        key: [{name: value for name, value in item.items() if name not in left_out} for item in document[key]]
        for key in ("entities", "relations")
    }
