"""A report's examples: the most confident mistakes of all, and those of each label."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from .findings import Findings, Outcome
from .page import Section, render

_SHOWN_OF_ALL = 30
_SHOWN_OF_EACH = 10


def most_confident(findings: Findings) -> Section:
    wrong = _wrong(one for outcomes in findings.outcomes.values() for one in outcomes)
    cards = list(map(findings.draw, wrong[:_SHOWN_OF_ALL]))
    title = "The most confident mistakes" if any(one.score for one in wrong) else "Mistakes"
    return Section(title, f"{len(cards):,} of {len(wrong):,}. " + findings.legend, pictures=cards)


class MistakesByLabel:
    """Those of one `kind` of thing, with the worst label first."""

    def __init__(self, kind: str, findings: Findings) -> None:
        self.kind, self.draw = kind, findings.draw
        groups: dict[str, list[Outcome]] = defaultdict(list)
        for one in _wrong(findings.outcomes[kind]):
            owner = one.predicted if one.gold in (None, findings.negative) else one.gold
            groups[str(owner or one.gold)].append(one)
        self.groups = dict(sorted(groups.items(), key=lambda item: -len(item[1])))
        self.anchors = {label: f"{kind}-{rank}" for rank, label in enumerate(self.groups)}
        self.worst = next(iter(self.groups), None)

    def count(self, label: str) -> int:
        return len(self.groups.get(label, ()))

    def link(self, label: str) -> str:
        """The label, leading to its examples if it has any."""
        if label not in self.anchors:
            return label
        badge = Markup(' <b class="worst">most mistakes</b>') if label == self.worst else ""
        return Markup('<a href="#{}">{}</a>{}').format(self.anchors[label], label, badge)

    def section(self) -> Section:
        folds = [self._fold(label, own) for label, own in self.groups.items()]
        return Section(f"Mistaken {self.kind}, by label", "Each label's most confident mistakes.", pictures=folds)

    def _fold(self, label: str, own: Sequence[Outcome]) -> Markup:
        cards, anchor = list(map(self.draw, own[:_SHOWN_OF_EACH])), self.anchors[label]
        return render("mistakes.html", label=label, cards=cards, total=len(own), anchor=anchor)


def _wrong(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return sorted((one for one in outcomes if one.gold != one.predicted), key=lambda one: -(one.score or 0))
