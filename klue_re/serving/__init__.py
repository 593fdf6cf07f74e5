"""A model behind HTTP: `klue-re serve`."""
