"""A soft vote of prediction files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .errors import InputError
from .ids import find_rows, refuse_ids
from .labels import NO_RELATION, check_same_labels
from .output import check_output
from .predictions import read_predictions, write_predictions


def checked_weights(weights: Sequence[float] | None, members: int) -> list[float]:
    if weights and (len(weights) != members or not all(0 < weight < np.inf for weight in weights)):
        raise InputError(f"--weights needs {members} numbers above 0, one for each member")
    return list(weights or [1.0] * members)


def vote_files(
    paths: Sequence[Path], weights: Sequence[float] | None, output: Path, order: Sequence[str] | None
) -> None:
    """Join by id and by label name, and write the weighted mean probabilities in the first file's order."""
    check_output(output, paths)
    files = [read_predictions(path, order, negative_label=NO_RELATION) for path in paths]
    first, known, votes = files[0], set(files[0].guids), []
    for path, found in zip(paths, files, strict=True):
        if found.probabilities is None:
            raise InputError(f"{path} has no probs, which a soft vote needs")
        check_same_labels(paths[0], first.labels, path, found.labels)
        position = find_rows(path, found.guids, first.guids)
        refuse_ids(f"{paths[0]} has no prediction for", [guid for guid in found.guids if guid not in known])
        rows, columns = [position[guid] for guid in first.guids], list(map(found.labels.index, first.labels))
        votes.append(found.probabilities[np.ix_(rows, columns)])
    mean = np.average(votes, axis=0, weights=checked_weights(weights, len(paths)))
    scored = (({"guid": guid}, row.tolist()) for guid, row in zip(first.guids, mean, strict=True))
    write_predictions(output, scored, first.labels, order)
