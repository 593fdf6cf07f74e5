"""What the faster number formats cost a trained model."""

import numpy as np

from data_scripts import read_records
from data_scripts.metrics.records import relation_scores
from klue_re.prediction import Model

from .job import Job
from .race import print_table


def run(job: Job) -> None:
    predictor, records = Model(job.model, use_cpu=True), list(read_records(job.data, labels="required"))
    labels, negative = predictor.labels, predictor.model.config.negative_id
    gold = [labels.index(record["label"] or "") for record in records]
    predicted, rows = {}, []
    for precision in "fp32", "bf16", "int8":
        predictor.model.precision = precision
        probabilities = predictor.probabilities(records, labels, precision)
        predicted[precision] = probabilities.argmax(1)
        scores = relation_scores(gold, predicted[precision], probabilities, negative)
        agreement = np.mean(predicted[precision] == predicted["fp32"])
        rows.append([precision, f"{agreement:.2%}", f"{scores['micro_f1']:.2f}", f"{scores['auprc']:.2f}"])
    print_table(["Precision", "Same label as fp32", "Micro-F1", "AUPRC"], rows)
