"""What one request, and all requests together, may ask of the server."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Each is set by the flag of its name."""

    max_bytes: int = 1_000_000
    max_rows: int = 1_000
    max_pairs: int = 20_000
    max_requests: int = 256

    @property
    def max_held_bytes(self) -> int:
        """Of all unanswered requests."""
        return 8 * self.max_bytes


class Refusal(Exception):
    """A request that gets this HTTP status, and the reason, in place of an answer."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def check_size(count: int, limit: int, unit: str) -> None:
    if count > limit:
        advice = f"Send it in parts, or start the server with a higher --max_{unit}"
        raise Refusal(413, f"the request has over {limit:,} {unit}. {advice}")
