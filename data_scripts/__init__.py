"""Files in, records or documents out, and their scores. Nothing imported here needs torch, which is slow to load."""

from . import _torch_free  # noqa: F401
from .document_reader import read_documents
from .documents import Document
from .errors import InputError
from .read_options import ReadOptions
from .reading import read_records
from .records import Entity, Record

__all__ = ["Document", "Entity", "InputError", "ReadOptions", "Record", "read_documents", "read_records"]
