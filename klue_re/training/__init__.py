"""From labelled records to a saved model."""
