"""One schedule for all the threads that call an endpoint."""

import math
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime


class Pacer:
    def __init__(self, requests_per_minute: float | None) -> None:
        self.stopped = threading.Event()
        self._gap = 60 / requests_per_minute if requests_per_minute else 0.0
        self._next_turn = 0.0
        self._lock = threading.Lock()

    def wait_for_turn(self) -> bool:
        """Blocks until a request may start. False means that the run has stopped."""
        while not self.stopped.is_set():
            with self._lock:
                now = time.monotonic()
                remaining = self._next_turn - now
                if remaining <= 0:
                    self._next_turn = now + self._gap
                    return True
            self.stopped.wait(remaining)
        return False

    def hold(self, seconds: float) -> None:
        """Keeps every thread from starting a request for a while."""
        with self._lock:
            self._next_turn = max(self._next_turn, time.monotonic() + seconds)


def requested_wait(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks for, as a number or as a date."""
    for name, per_second in ("retry-after-ms", 1000), ("retry-after", 1):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) / per_second):
                return seconds
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
