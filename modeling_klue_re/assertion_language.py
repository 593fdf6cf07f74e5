"""Whether a text is in a language whose denials we know."""

import re
import unicodedata

from .assertion_scopes import role_pattern

_LONGEST_SAMPLE = 2000  # characters
_WORD = re.compile(r"(?<!\w)(?![nN]on-)[^\W\d_]+(?:'[^\W\d_]+)?|[¿¡]")
_HANGUL, _LATIN = re.compile("[가-힣]"), re.compile("[a-zà-ɏ]")

# Common words of other languages in the Latin script, which are neither Spanish nor English.
_OTHER = """
    não nao uma um os ao aos da dos das na nas em com sem nem pelo pela foi são tem mais muito ou seu sua é também pode
    non unha polo pola coa il gli di che della delle dei degli nel nella alla dal sono più anche senza mai può per ed
    le les des du et est une pas ne dans pour sur avec qui au aux ce cette sont ont été elle ils sans jamais plus par
    els amb és als dels pel més però això aquest aquesta sense cap va van hi ho seva seu molt també són
    der die den dem und ist nicht kein keine ein eine einen mit von zu im auf für sich wird bei nach aus auch nie
    wurde wurden haben sind noch
    het een niet geen zijn voor op te ook och att inte är på av som og ikke er til af med ett det
    nu și în cu pe sau jest się na nie je se ve bir bu için değil yang dan tidak dari ke itu ini ang ng mga sa ei ja
    az egy nem ez eta ya kwa wa
"""
# One of these decides: whatever else the sentence holds, it may deny something in a way that we cannot check.
_FOREIGN_DENIAL = re.compile(
    r"""(?x) não | nao | nem | nenhu(m|ma|ns|mas) | ninguém | neg(a|ou|am) | tampouco | jamais | sem | non | ningunha
    | ninguén | tampoc | ningú | mai | aucune?s? | nulle | personne | rien | guère | pas | ne | n'\w+ | sans | niée?
    | nessun[ao']?\w* | niente | nulla | neanche | nemmeno | neppure | né | senza | nicht | nichts | nie | niemals
    | niemand\w* | nirgend\w+ | kein\w* | weder | ohne | niet | geen | nooit | zonder | nu | nici\w* | fără | inte
    | ikke | ingen | aldri\w* | u[dt][ae]n | nigdy | bez | żad\w+ | tidak | bukan | değil | yok | ei | nincs"""
)
_OWN = {
    "en": """
        the of and to in is are was were be been has have had do does did not no never for with without by from at on as
        an that this these those it its he she they we you his her their who which what when where there but or nor if
        will would can cannot could may might should than then also only after before into about between neither all any
        up so my us go
    """,
    "es": """
        el la los las de del en y que es son un una unos unas por para con sin no ni se su sus al lo le les como más
        pero o fue era está están hay ha han muy ya nunca jamás tampoco nadie nada ningún ninguna puede pueden tiene
        tienen este esta estos estas ese esa entre sobre desde hasta cuando donde también según si sí usted tras va van
        dos te me mi tu yo él sé cada e ve cáncer fiebre dolor tos niega paciente ¿ ¡
    """,
}
_UNMISTAKABLE = {"the", "and", "with", "not", "was", "does", "los", "las", "y"}
_FOREIGN_LETTER = re.compile(r"[à-ɏ](?<![áéíóúüñ])|^[dlns]'[aeiouhé]")
_SPELLING = {
    "en": r"\w+(ing|[^e]ed|ly|ness|ship|ough|ght|ous)|(th|wh|sh)\w+|\w+(th|sh|w|[^aeiou]y)|\w+'(s|t|re|ve|ll|d)",
    "es": r"\w+(ión|iones|dad|dades|ó|ía|ías|aron|ieron|miento|mientos)|\w*(ñ|[^qg]ue[a-z]|[^aeiou]ie[nr][a-z])\w*",
}
_MISSPELLING = {
    "en": r"\w*([^a-z']|aa|ii|uu|ij|sch[^o]|k[aout]|[^aeiou]z|z[^aeiz])\w*|\w{3,}(?<![imr])[aiou]|[^as]|\w\w",
    "es": r"""(?x)
        \w*([^a-záéíóúüñ¿¡]|ss|tt|zz|ff|pp|mm|nh|lh|th|sh|ph|k|w|tx|tz|ny|ix|ou|z[ei]|cci[aoe](?!n)|gli|qu[ao])\w*
        | \w+([bcfghjkmpqtv]|[^aeiouáéíóú][sy]|ll|ei|eu|iu|ció|sió|isme|atge|ça|vel|dade|\w[^aeiou]i) | s[cpt]\w+
        | [^a] | \w\w | x\w+ | \w*[lnr]x\w* | \w+(ns|ts|ls|eur|aire|ée|ul|ii|oj|elle|ique)""",
}
_SHARED = {"en": "me per plus die met hay van son sin con", "es": "he has da"}
_FOREIGN = {
    code: set(" ".join([_OTHER, *_OWN.values()]).split()) - {*_OWN[code].split(), *_SHARED[code].split()}
    for code in _OWN
}
_SIGNS = {code: (set(_OWN[code].split()), re.compile(_SPELLING[code]), re.compile(_MISSPELLING[code])) for code in _OWN}


def language_of(text: str, otherwise: str | None = None) -> str | None:
    """`en`, `es` or `ko`, or None for any other.

    `otherwise` is the language of the surrounding text. It counts when the text itself says nothing against it.
    """
    written = _WORD.findall(unicodedata.normalize("NFC", text[:_LONGEST_SAMPLE]).replace("’", "'"))
    has_case = any(word.islower() for word in written)
    words = [word.lower() for word in written if not _is_name(word, has_case)]
    if (korean := sum(bool(_HANGUL.search(word)) for word in words)) and 4 * korean >= len(words):
        return "ko"
    if 2 * sum(not _LATIN.match(word) for word in words) > len(words):
        return None
    opening = [word.lower() for word in written[:1] if has_case and word[0].isupper()]
    if any(map(_FOREIGN_DENIAL.fullmatch, words + opening)):
        return None
    signs = {code: _signs(code, words, opening) for code in _OWN}
    best = max(signs, key=lambda code: (signs[code][0] - signs[code][1], code == otherwise))
    doubt = 0 if otherwise in (None, "ko", *_OWN) else 2  # Galician has sentences that could be Spanish
    if signs[best][0] > 1.5 * signs[best][1] + doubt and len({good - bad for good, bad in signs.values()}) > 1:
        return best
    return otherwise if otherwise and otherwise in signs and signs[otherwise][0] >= signs[otherwise][1] else None


def _is_name(word: str, has_case: bool) -> bool:
    """Names may be from any language. Where every word has a capital, the commonest words are still none."""
    if not (word[0].isupper() and _LATIN.match(word.lower())):
        return False
    return has_case or (word.istitle() and not any(word.lower() in common for common in _FOREIGN.values()))


def _signs(code: str, words: list[str], opening: list[str]) -> tuple[float, float]:
    """The weight of the words that speak for a language, and of those that speak against it."""
    own, spelling, misspelling = _SIGNS[code]
    good, bad = float(sum(word in own for word in opening)), 2.0 * sum(word in _FOREIGN[code] for word in opening)
    for word in words:
        if word in own:
            good += 1 + (word in _UNMISTAKABLE)
        elif word in _FOREIGN[code] or _FOREIGN_LETTER.search(word):
            bad += 2
        elif (spelling.fullmatch(word) and not misspelling.fullmatch(word)) or role_pattern(code, "verb").match(word):
            good += 1
        elif misspelling.fullmatch(word):
            bad += 1
    return good, bad
