"""The namespace in which something is to be brought back. A read that fails is an error, and never an absence."""

from __future__ import annotations

from .._core.errors import InputError, NoleakError
from .._core.text import quoted
from .._kube.client.transport import Transport
from .._kube.client.writes import MERGE_PATCH, Request
from .._kube.model.holders import KUEUE_WORKLOAD
from .._kube.model.json_object import Json
from .._kube.model.kinds import POD, Kinds
from .._kube.model.resources import Key, Resource, namespace_key
from .._kube.model.store import Gap, Unreadable
from .._kube.observe.reader import Reader
from .revival import Step


class Namespace:
    def __init__(self, name: str, reader: Reader, transport: Transport, kinds: Kinds, keep_for: float):
        self._namespace = name
        self._reader = reader
        self._transport = transport
        self._keep_for = keep_for
        self.kinds = kinds
        self.discovery = reader.discovery
        self.server = transport.server

    def work(self) -> tuple[list[Resource], list[str]]:
        """The work in the namespace, and the kinds that this account may not list."""
        kinds = [*self.kinds.of_work, KUEUE_WORKLOAD]
        listed, forbidden = [], []
        for search, outcome in self._reader.list_metadata(kinds, [self._namespace]).items():
            if isinstance(outcome, list):
                listed += outcome
            elif isinstance(outcome, Unreadable):
                if not outcome.forbidden or search[:2] == POD:
                    raise NoleakError(f"Could not read {search}: {outcome.error}")
                forbidden.append(search.kind)
        return listed, forbidden

    def read(self, key: Key) -> Resource | None:
        self._reader.read([key])
        answer = self._reader.store.get(key)
        if isinstance(answer, Unreadable):
            raise NoleakError(f"Could not read {key}: {answer.error}")
        if answer is Gap.NOT_SERVED and self.discovery.endpoint(*key[:2]):
            raise NoleakError(f"Could not read {key}: the server refused the request.")
        return answer if isinstance(answer, Resource) else None

    def absence(self) -> str:
        """A sentence, if it does not exist."""
        key = namespace_key(self._namespace)
        return f"There is no namespace {quoted(key.name)}." if self._reader.metadata([key])[key] is Gap.ABSENT else ""

    def patch(self, resource: Resource, patch: Json) -> Step:
        body = {**patch, "metadata": {**patch["metadata"], **resource.identity}}
        return Step(self.discovery.path_of(resource.key), Request("PATCH", body, MERGE_PATCH))

    @property
    def now(self) -> float:
        if (now := self._transport.now()) is None:
            raise InputError(
                "The API server's replies have no Date header, so no keep mark can be timed; mend the proxy."
            )
        return now

    @property
    def until(self) -> float:
        """The end of a keep mark that is written now."""
        return self.now + self._keep_for
