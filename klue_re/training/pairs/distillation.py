"""Asks a teacher about the training rows, once."""

from dataclasses import replace

import numpy as np

from data_scripts import InputError
from data_scripts.labels import check_label

from ...prediction import Model
from ..corpus import Corpus
from ..splits import apart_from


def teach(corpus: Corpus, teacher: Model) -> Corpus:
    """The corpus with the teacher's labels and probabilities, and with the unlabelled rows labelled."""
    unlabelled = apart_from(corpus.unlabelled, corpus.validation)
    try:
        for label in corpus.labels:
            check_label(label, teacher.labels)
        for record in (*corpus.train, *unlabelled):
            teacher.check(record)
    except ValueError as error:
        raise InputError(f"the teacher {teacher.name} does not fit the data: {error}") from None
    taught = teacher.probabilities([*corpus.train, *unlabelled], teacher.labels, "asking the teacher")
    guesses = taught[len(corpus.train) :].argmax(1)
    labelled = [{**row, "label": teacher.labels[guess]} for row, guess in zip(unlabelled, guesses, strict=True)]
    return replace(corpus, train=[*corpus.train, *labelled], labels=teacher.labels, taught=taught.astype(np.float32))
