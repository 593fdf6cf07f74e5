from pathlib import Path

METRIC_PATH = str(Path(__file__).parent)
"""What to give `evaluate.load`."""
