"""A document as the text of an `.ann` file."""

from .formats.brat.formatting import format_brat

__all__ = ["format_brat"]
