"""Lays sentences out as people and programs do."""

import re
import textwrap
from functools import partial


def wrapped(paragraph, width, **options):
    return textwrap.fill(paragraph, width, **{"break_long_words": False, "break_on_hyphens": False} | options)


def justified(paragraph, width):
    *lines, last = wrapped(paragraph, width).split("\n")
    return "\n".join([*(line.replace(" ", "  ", width - len(line)) for line in lines), last])


def hyphenated(paragraph, width):
    """As from a PDF: a long word may be cut before any consonant that lies between vowels."""
    lines = [""]
    for word in paragraph.split():
        if len(lines[-1]) + len(word) > width:
            places = [cut.end() for cut in re.finditer(r"(?<=[a-z])[aeiou](?=[b-df-hj-np-tv-z][aeiou][a-z])", word)]
            if cut := max((at for at in places if len(lines[-1]) + at < width and "-" not in word), default=0):
                lines[-1], word = f"{lines[-1]}{word[:cut]}-", word[cut:]
            lines.append("")
        lines[-1] += f"{word} "
    return "\n".join(line.rstrip() for line in lines if line)


def proportional(paragraph, width):
    """Narrow letters take less room than others."""
    lines = [""]
    for word in paragraph.split():
        room = sum(0.6 if letter in "fijlrt .,()I" else 1.5 if letter in "mw" else 1.1 for letter in lines[-1] + word)
        if room > width and lines[-1]:
            lines.append("")
        lines[-1] += f"{word} "
    return "\n".join(line.rstrip() for line in lines)


LAYOUTS = {
    "plain": wrapped,
    "crlf": lambda paragraph, width: wrapped(paragraph, width).replace("\n", "\r\n"),
    "indented": partial(wrapped, initial_indent="      ", subsequent_indent="  "),
    "quoted": partial(wrapped, initial_indent="> ", subsequent_indent="> "),
    "justified": justified,
    "hyphenated": hyphenated,
    "proportional": proportional,
}
