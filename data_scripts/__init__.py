"""Files in, records out, and their scores. Nothing imported here needs torch, so that file commands start at once."""

from .errors import InputError
from .reader import ReadOptions, read_records
from .records import Entity, Record

__all__ = ["Entity", "InputError", "ReadOptions", "Record", "read_records"]
