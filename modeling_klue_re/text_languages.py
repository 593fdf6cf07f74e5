"""Language codes, and the language that a text's script suggests."""

import regex

UNDETERMINED = "und"

# ISO 639-1, and widely written languages that it lacks.
_CODES = """
    aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee el en eo es
    et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is it iu ja jv ka kg ki
    kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn no
    nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg sh si sk sl sm sn so sq sr ss st su sv sw ta
    te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
    ace arz ary ast azb ban bar bho ceb ckb crh dsb fil fur grc gsw hak haw hsb ilo kab kok lij lmo mai min mni mzn nan
    nap nds nso pap pms pnb sah sat scn sco szl tpi vec war wuu yue
"""
_KNOWN = frozenset([*_CODES.split(), UNDETERMINED])
_TAG = regex.compile(r"([a-z]{2,3})(?:[-_][a-z\d]{2,8})*")

# The scripts whose abbreviations or stops the splitter knows only if it is told the language.
_SCRIPTS = {"Cyrillic": "ru", "Greek": "el", "Arabic": "ar", "Devanagari": "hi", "Armenian": "hy"}
_LETTER = regex.compile("|".join(rf"(?P<{code}>\p{{{script}}})" for script, code in _SCRIPTS.items()))
_SAMPLE = 400


def check_language(code: str) -> str:
    """`es` for `es`, `ES` or `es-MX`. A code that names no language is refused."""
    tag = _TAG.fullmatch(str(code).strip().lower())
    if not tag or tag[1] not in _KNOWN:
        raise ValueError(
            f"{code!r} is not a known language code: give the two letters of ISO 639-1, such as en, es or ko, "
            f"or {UNDETERMINED} for a language that has none"
        )
    return tag[1]


def language_for(text: str, language: str) -> str:
    """English is only the default, so it gives way to the script that most of `text` is in."""
    if language not in ("en", UNDETERMINED) or text.isascii():
        return language
    sample = "".join(filter(str.isalpha, text[:_SAMPLE]))
    codes = [str(letter.lastgroup) for letter in _LETTER.finditer(sample)]
    return max(_SCRIPTS.values(), key=codes.count) if 2 * len(codes) > len(sample) else language
