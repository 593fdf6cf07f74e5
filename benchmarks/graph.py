"""The CPU time and memory of `graph`, and of `score` on brat, as their input grows tenfold."""

import os
import random
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from data_scripts.output import json_line

_SENTENCES = 10  # in each document
_COMMAND = ["-m", "klue_re"]
_GRAPH = [*_COMMAND, "graph", "documents.jsonl"]
_WORKS = {
    "graphml": [*_GRAPH, "--output_file=g.graphml"],
    "ttl": [*_GRAPH, "--output_file=g.ttl"],
    "html": [*_GRAPH, "--output_file=g.html"],
    "neo4j": [*_GRAPH, "--output_dir=neo4j"],
    "to_graph": ["-c", "import klue_re; klue_re.to_graph('documents.jsonl')"],
    "score": [*_COMMAND, "score", "one.ann", "one.ann"],
}


def documents(triples: int, sentences: int = _SENTENCES) -> Iterator[dict[str, Any]]:
    """As an extractor writes them. Each triple has a sentence to itself, and nearly each an edge, which costs most."""
    draw = random.Random(0)
    for number in range(0, triples, sentences):
        lines, entities, relations, length = [], list[Any](), [], 0
        for at in range(sentences):
            person, firm = (f"{name} N{draw.randrange(triples // 10)}" for name in ("Ann", "Acme"))
            lines.append(line := f"In week {number + at} of the audit, {person} was seen to work for {firm} as usual. ")
            for name, kind in (person, "PER"), (firm, "ORG"):
                spans = [[start := length + line.index(name), start + len(name)]]
                entities.append({"text": name, "type": kind, "spans": spans, "attributes": [], "score": draw.random()})
            relation = {"subject": 2 * at, "object": 2 * at + 1, "label": f"r{draw.randrange(20)}"}
            relations.append(relation | {"score": draw.random(), "assertion": "affirmed"})
            length += len(line)
        yield {"id": str(number), "text": "".join(lines), "entities": entities, "relations": relations}


def write_brat(path: Path, triples: int) -> None:
    """One file, with a line for each sentence."""
    [document] = documents(triples, triples)
    path.with_suffix(".txt").write_text(document["text"].replace(". ", ".\n"))
    with path.open("w") as file:
        for at, one in enumerate(document["entities"]):
            print(f"T{at}\t{one['type']} {one['spans'][0][0]} {one['spans'][0][1]}\t{one['text']}", file=file)
        for at, one in enumerate(document["relations"]):
            print(f"R{at}\t{one['label']} Arg1:T{one['subject']} Arg2:T{one['object']}", file=file)


def cost(arguments: list[str], folder: Path) -> tuple[float, float]:
    """Seconds of CPU time, and the peak memory in GB."""
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent), "TQDM_DISABLE": "1"}
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def prepared(folder: Path, work: str, triples: int) -> Path:
    folder.mkdir()
    if work == "score":
        write_brat(folder / "one.ann", triples)
    else:
        with (folder / "documents.jsonl").open("w") as file:
            file.writelines(map(json_line, documents(triples)))
    return folder


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.graph", description=__doc__)
    parser.add_argument("--triples", type=int, default=1_000_000, help="the larger size; score gets a tenth of it")
    parser.add_argument("--only", nargs="+", choices=_WORKS, default=list(_WORKS))
    args = parser.parse_args()

    print("| Work | Triples | CPU time, s | Memory, GB | Times a tenth's, less start-up |\n|---|--:|--:|--:|--:|")
    for name in args.only:
        largest, work = args.triples // (10 if name == "score" else 1), _WORKS[name]
        with TemporaryDirectory() as scratch, ThreadPoolExecutor() as beside:
            sizes = enumerate((_SENTENCES, largest // 10, largest))
            tiny, small, large = (prepared(Path(scratch, str(at)), name, size) for at, size in sizes)
            start_up, _ = cost(work, tiny)
            # Ten small runs go on beside the large one, so that both sizes meet the same load.
            whole = beside.submit(cost, work, large)
            tenth = sum(cost(work, small)[0] for _ in range(10)) / 10
            seconds, memory = whole.result()
        growth = (seconds - start_up) / (tenth - start_up)
        print(f"| {name} | {largest:,} | {seconds:.1f} | {memory:.2f} | {growth:.1f} |", flush=True)


if __name__ == "__main__":
    main()
