"""Asks a teacher about the training rows, once."""

from dataclasses import replace

import numpy as np

from data_scripts import InputError, Record
from data_scripts.labels import check_label

from ..prediction import Predictor
from .data import Corpus
from .splits import apart_from


def teach(corpus: Corpus, teacher_name: str, *, use_cpu: bool) -> tuple[Corpus, np.ndarray]:
    """The corpus with the teacher's labels and the unlabelled rows, and its probabilities for each training row."""
    teacher = Predictor.load(teacher_name, use_cpu=use_cpu)
    unlabelled = apart_from(corpus.unlabelled, corpus.validation)
    try:
        for label in corpus.labels:
            check_label(label, teacher.labels)
        for record in (*corpus.train, *unlabelled):
            teacher.check(record)
    except ValueError as error:
        raise InputError(f"the teacher {teacher_name} does not fit the data: {error}") from None
    probabilities = teacher.probabilities([*corpus.train, *unlabelled], teacher.labels, "asking the teacher")
    guesses = probabilities[len(corpus.train) :].argmax(1)
    labelled: list[Record] = [
        {**row, "label": teacher.labels[guess]} for row, guess in zip(unlabelled, guesses, strict=True)
    ]
    return replace(corpus, train=[*corpus.train, *labelled], labels=teacher.labels), probabilities.astype(np.float32)
