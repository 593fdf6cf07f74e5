"""Files in, records or documents out, and their scores. Nothing imported here needs torch, which is slow to load."""

from . import _torch_free  # noqa: F401
from .errors import InputError
from .read_options import ReadOptions
from .reading import Data, read, read_documents, read_records, stream
from .rows.predictions import prediction_row
from .schema import Document, Entity, Record
from .scoring import score
from .writing import Output, write

__all__ = [
    "Data",
    "Document",
    "Entity",
    "InputError",
    "Output",
    "ReadOptions",
    "Record",
    "prediction_row",
    "read",
    "read_documents",
    "read_records",
    "score",
    "stream",
    "write",
]
