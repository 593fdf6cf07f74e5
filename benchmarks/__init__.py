"""Times klue-re and its peers in turn, on the same rows and backbone. Run `python -m benchmarks --help`."""
