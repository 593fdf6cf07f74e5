"""The work around a model: training, prediction, scoring, publishing and the command line."""

__version__ = "0.4.0"
