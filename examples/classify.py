"""Label pairs that training never saw, through the stock pipeline: `python examples/classify.py MODEL`."""

import sys

from transformers import logging, pipeline

PAIRS = [
    "<subj:PER>Ruth Calloway</subj> works at <obj:ORG>Penhallow Books</obj>.",
    "Nadia Ferris founded <subj:ORG>Glassport Marine</subj>, which is based in <obj:LOC>Helsinki</obj>.",
    "<subj:PER>Theo Lambert</subj> visited <obj:LOC>Madrid</obj> in May.",
    "<subj:PER>한도윤</subj>은 <obj:ORG>솔빛전자</obj>에서 일한다.",
]

logging.disable_progress_bar()
classify = pipeline("text-classification", model=sys.argv[1], trust_remote_code=True)
for pair, best in zip(PAIRS, classify(PAIRS), strict=True):
    print(f"{pair}\n    {best['label']} ({best['score']:.2f})")
