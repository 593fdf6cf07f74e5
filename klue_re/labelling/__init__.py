"""Getting labels: which rows to label next, which labels to check, and a language model as the annotator."""
