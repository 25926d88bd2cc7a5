"""Asks for the next pages of a list early, so that the server prepares one while it still sends another."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable

from ..._core.deadline import Call, Deadline

# The continue token lies within this many bytes of a page's start.
HEAD = 4096
_CONTINUE = re.compile(rb'"continue":"([^"\\]+)"')
_MOST_AHEAD = 3

OnHead = Callable[[bytes], None]


class Pages:
    def __init__(self, get: Callable[[str, OnHead], bytes], deadline: Deadline):
        """`get` makes one request for the page of a token, and shows the start of the reply as soon as it arrives."""
        self._get = get
        self._deadline = deadline
        self._ahead: dict[str, Call[bytes]] = {}
        self._asked: set[str] = set()
        self._lock = threading.Lock()

    def fetch(self, token: str) -> bytes:
        """One attempt. The first page has a blank token."""
        with self._lock:
            call = self._ahead.pop(token, None)
            self._asked.add(token)
        body = call.result() if call else self._get(token, self._ask_for_next)
        self._ask_for_next(body)
        return body

    def _ask_for_next(self, start: bytes) -> None:
        if match := _CONTINUE.search(start[:HEAD].partition(b'"items"')[0]):
            token = match[1].decode()
            with self._lock:
                if token not in self._asked and len(self._ahead) < _MOST_AHEAD:
                    self._asked.add(token)
                    self._ahead[token] = self._deadline.start(lambda: self._get(token, self._ask_for_next))
