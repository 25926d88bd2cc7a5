"""A cluster in memory that repeats its answers, so that the server's own work is not measured."""

from collections import defaultdict
from types import SimpleNamespace

from support.memory_api import MemoryApi
from support.memory_scene import MemoryScene
from support.memory_server import MemoryServer


class _Api(MemoryApi):
    def collect_garbage_of(self, owner):
        """The cases delete only what owns nothing. The search would go through the whole cluster each time."""


class ReplayingServer(MemoryServer):
    def __init__(self, api):
        super().__init__(api)
        self._replies = defaultdict(list)
        self._left = {}

    def rewind(self):
        """The next run gets the answers that the first one got, whatever that has changed."""
        self._left = {request: iter(replies) for request, replies in self._replies.items()}

    def urlopen(self, method, url, body, headers, **options):
        request = method, url, headers["Accept"]
        if self._left:
            reply = next(self._left[request])
            reply.seek(0)
            return reply
        self._replies[request].append(super().urlopen(method, url, body, headers, **options))
        return self._replies[request][-1]


def replaying_scene():
    api = _Api()
    return MemoryScene(SimpleNamespace(api=api, server=ReplayingServer(api), kubelets="none", controllers=False))
