"""Turn a text that training never saw into triples, through the stock pipeline: `python examples/extract.py MODEL`."""

import sys

from transformers import logging, pipeline

TEXT = (
    "Nadia Ferris founded Glassport Marine, which is based in Helsinki. Theo Lambert does not work at Glassport Marine."
)

logging.disable_progress_bar()
extract = pipeline("relation-extraction", model=sys.argv[1], trust_remote_code=True)
document = extract(TEXT)
print(TEXT)
for relation in document["relations"]:
    subject, object_ = (document["entities"][relation[role]]["text"] for role in ("subject", "object"))
    print(f"    {subject} -> {relation['label']} -> {object_} ({relation['assertion']}, {relation['score']:.2f})")
