import json
from types import SimpleNamespace

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._kube.client.pages import Pages

LAST = 9


class Later:
    """Stands in for the deadline. What it starts runs only when the test says so."""

    def __init__(self):
        self.waiting = []

    def start(self, function):
        call = SimpleNamespace(function=function)
        self.waiting.append(call)
        return call

    def finish_all(self):
        for call in self.waiting:
            if not hasattr(call, "result"):
                try:
                    body = call.function()
                    call.result = lambda body=body: body
                except ConnectionResetError:
                    call.result = fail


def fail():
    raise ConnectionResetError


def server(asked, broken=()):
    def get(token, on_head):
        asked.append(number := int(token or 0))
        following = str(number + 1) if number < LAST else ""
        body = json.dumps({"metadata": {"continue": following}, "items": [number]}, separators=(",", ":")).encode()
        on_head(body)
        return fail() if number in broken and asked.count(number) == 1 else body

    return get


def test_each_page_is_asked_for_once_and_at_most_three_wait_in_memory():
    asked, later = [], Later()
    pages = Pages(server(asked), later)

    for number in range(LAST + 1):
        assert json.loads(pages.fetch(str(number or "")))["items"] == [number]
        later.finish_all()
        assert max(asked) <= number + 3

    assert asked == list(range(LAST + 1))


def test_a_page_that_breaks_off_is_an_error_and_is_then_asked_for_again():
    asked, later = [], Later()
    pages = Pages(server(asked, broken=[1]), later)
    pages.fetch("")
    later.finish_all()

    with pytest.raises(ConnectionResetError):
        pages.fetch("1")

    assert [json.loads(pages.fetch(token))["items"] for token in ("1", "2")] == [[1], [2]]
    assert (asked.count(1), asked.count(2)) == (2, 1)
