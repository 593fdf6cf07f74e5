"""The CPU time and the memory that extractors take for one document, as it grows."""

from argparse import ArgumentParser
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from time import process_time

import klue_re
from modeling_klue_re.text_sentences import sentence_spans

from .race import Lap, measure, print_table


def _extract(name: str, text: str) -> Lap:
    model = klue_re.load(name)
    model.predict([text[:200]])
    start = process_time()
    model.predict([text])
    return Lap(1, start, process_time())


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.long_documents", description=__doc__)
    parser.add_argument("data", type=Path, help="texts or documents, whose sentences are repeated as needed")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--sentences", nargs="+", type=int, default=[5_000, 50_000])
    args = parser.parse_args()

    texts = [row["text"] for row in klue_re.read(args.data)]
    sentences = [text[start:end] for text in texts for start, end in sentence_spans(text)]

    def row(count: int) -> list[str]:
        text = " ".join(islice(cycle(sentences), count))
        results = [measure(partial(_extract, model, text)) for model in args.models]
        return [f"{count:,}", *(f"{1 / result.rate:.1f} s, {result.peak_gb:.2f} GB" for result in results)]

    print_table(["Sentences", *args.models], map(row, args.sentences))


if __name__ == "__main__":
    main()
