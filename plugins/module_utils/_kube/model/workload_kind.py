"""A workload kind: how to tell from an object's own fields that it has ended."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple

from ..._core.errors import InputError
from ..._core.packages import require
from ..._core.text import printable, quoted
from ..._core.times import parse_time
from .json_object import Json, UnusableObject, dig
from .marks import EXPIRES, OWNER
from .resources import Key, Resource, Workload, shared
from .selectors import parse_kind
from .switches import Switch

_EXPRESSIONS = ("ended", "state", "ended_at", "keeps_workers", "keeps_workers_for", "can_suspend")
_BUILT_IN_EXPRESSIONS = ("elastic", "scaled_to_zero", "cannot_start", "sign_of_end", "sign_of_end_at", "can_switch")
_MOST_KNOWN_FACTS = 256
_LONGEST_EXPRESSION = 50_000
# The library calls itself for each level, and each || or && is one more.
_DEEPEST_EXPRESSION = 200

# Their old templates are in ControllerRevisions, which the example roles cannot read.
_ROLL_BACK_UNSEEN = (("apps", "StatefulSet"), ("apps", "DaemonSet"))
# Made with the mark, changed to be without it, and changed back.
_FIRST_GENERATION_OF_A_ROLLBACK = 3


class Driver(NamedTuple):
    """The child of a workload whose end should end the workload, such as a RayJob's submitter."""

    key: Key
    container: str
    never_replaced: bool


class WorkloadKind:
    def __init__(self, definition: Mapping[str, Any], option: str):
        given = {field: value for field, value in definition.items() if value is not None}
        self.name = parse_kind(given.get("kind"), f"{option}.kind")
        self.suspend: Json | None = given.get("suspend")
        self.switch: Switch | None = given.get("switch") or (self.suspend and Switch(self.suspend, is_suspension=True))
        # It starts other workloads, and does not replace one that is deleted.
        self.is_launcher = bool(given.get("launcher"))
        self.runs = frozenset(parse_kind(kind, f"One of {option}.runs") for kind in given.get("runs", ()))
        self.labels_its_work: str | None = given.get("labels_its_work")
        self.has_ranks = bool(given.get("ranks"))
        self.own_marks_only = bool(given.get("own_marks_only"))
        self.annotations_restart_pods = bool(given.get("annotations_restart_pods"))
        self._option = option
        texts = {field: given[field] for field in (*_EXPRESSIONS, *_BUILT_IN_EXPRESSIONS) if field in given}
        self._drivers = {f"drivers[{index}]": driver for index, driver in enumerate(given.get("drivers", ()))}
        self._driver_kinds = {field: parse_kind(driver["kind"], option) for field, driver in self._drivers.items()}
        texts.update((field, driver["name"]) for field, driver in self._drivers.items())
        self.borrows = None
        if borrows := given.get("borrows"):
            self.borrows, texts["borrows"] = parse_kind(borrows["kind"], f"{option}.borrows.kind"), borrows["name"]
        self._texts = texts
        self._known_facts: dict[str, Json] = {}

    @cached_property
    def _expressions(self) -> dict[str, Any]:
        """Compiled at first use, because a cluster has few of the built-in kinds."""
        return {field: _compile(text, f"{self._option}.{field}") for field, text in self._texts.items()}

    @property
    def can_end(self) -> bool:
        return "ended" in self._texts

    def reduce(self, raw: Json) -> Resource:
        resource = Workload(*self.name, raw)
        own_marks = resource.annotations
        for mark in () if self.own_marks_only else (EXPIRES, OWNER):
            # Deleted pods would be created again, so a mark on their template counts for the workload itself.
            if isinstance(value := dig(raw, "spec", "template", "metadata", "annotations", mark), str):
                resource.annotations = {mark: value, **resource.annotations}
        facts: Json = {"suspended": self.suspend and _contains(raw, self.suspend)}
        if self.name in _ROLL_BACK_UNSEEN and raw["metadata"].get("generation", 0) >= _FIRST_GENERATION_OF_A_ROLLBACK:
            facts["marks_in_doubt"] = resource.annotations.keys() - own_marks.keys()
        facts["borrows"] = self._value("borrows", raw)
        facts["can_suspend"] = "can_suspend" not in self._expressions or bool(self._value("can_suspend", raw))
        resource.templates = tuple(_template_marks(raw.get("spec")))
        facts["scaled_to_zero"] = bool(self._value("scaled_to_zero", raw))
        if self.switch:
            position, limit = self.switch.position_in(raw), "can_suspend" if self.suspend else "can_switch"
            facts["switch"] = position._replace(is_off=position.is_off or facts["scaled_to_zero"])
            facts["switch_works"] = limit not in self._expressions or bool(self._value(limit, raw))
        facts["elastic"] = bool(self._value("elastic", raw))
        facts["cannot_start"] = self._value("cannot_start", raw) or ""
        ended = self._value("ended", raw)
        if ended is not None and not isinstance(ended, bool):
            raise UnusableObject(
                f"{self._option}.ended gave {quoted(ended)} for {resource}; it must give true or false"
            )
        if ended:
            resource.ended_as = printable(self._value("state", raw) or "finished", 40)
            resource.ended_at = parse_time(self._value("ended_at", raw))
            seconds = self._value("keeps_workers_for", raw)
            facts["keeps_workers_for"] = seconds if type(seconds) in (int, float) else None
            facts["keeps_workers"] = bool(self._value("keeps_workers", raw))
        elif self._drivers:
            facts["drivers"] = list(self._drivers_of(raw, resource.key.namespace))
        if not ended and (sign := self._value("sign_of_end", raw)):
            facts["sign_of_end"], facts["sign_of_end_at"] = sign, parse_time(self._value("sign_of_end_at", raw))
        resource.facts = self._shared(facts)
        return resource

    def _shared(self, facts: Json) -> Json:
        """Saves memory: most workloads of a kind have the same facts."""
        if len(self._known_facts) > _MOST_KNOWN_FACTS:
            self._known_facts.clear()
        return self._known_facts.setdefault(repr(facts), facts)

    def _drivers_of(self, raw: Json, namespace: str) -> Iterator[Driver]:
        for field, driver in self._drivers.items():
            if (name := self._value(field, raw)) and isinstance(name, str):
                key = Key(*self._driver_kinds[field], namespace, name)
                yield Driver(key, driver.get("container", ""), driver.get("never_replaced", False))

    def _value(self, field: str, raw: Json) -> Any:
        if field not in self._expressions:
            return None
        try:
            return _interpreter().visit(self._expressions[field].parsed, raw)
        except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
            raise UnusableObject(
                f"{self._option}.{field} cannot be evaluated ({type(error).__name__}); mend it"
            ) from None

    def refuse_unsafe_definition(self) -> None:
        fields = self._expressions.keys()
        if self.name == ("", "Pod"):
            raise InputError(f"{self._option}.kind is Pod, whose end cannot be redefined; remove the entry.")
        if self.can_end != ("ended_at" in fields):
            raise InputError(f"{self._option} needs both ended and ended_at, or neither for a kind that never ends.")
        if self.suspend is not None and set(self.suspend) != {"spec"}:
            raise InputError(
                f"{self._option}.suspend must be a patch of the spec, such as {{spec: {{suspend: true}}}}."
            )
        try:
            ends_at_birth = self._value("ended", {"metadata": {}, "spec": {}})
        except UnusableObject:
            raise InputError(
                f"{self._option}.ended fails on an object that has no status yet; add a fallback with ||."
            ) from None
        if ends_at_birth:
            raise InputError(
                f"{self._option}.ended holds for an object that has no status yet; "
                "name the final states, as in status.phase == 'Failed'."
            )


@cache
def _interpreter() -> Any:
    """An expression's own `search` makes a new one each time, which only the garbage collector can free."""
    return require("jmespath.visitor").TreeInterpreter()


def _compile(text: str, option: str) -> Any:
    jmespath = require("jmespath")
    if len(text) > _LONGEST_EXPRESSION:
        raise InputError(f"{option} has over {_LONGEST_EXPRESSION} characters; write a shorter expression.")
    try:
        expression = jmespath.compile(text)
        nodes = list(_nodes(expression.parsed))
    except RecursionError:
        raise InputError(
            f"{option} chains or nests over {_DEEPEST_EXPRESSION} terms; write a simpler expression, "
            "such as contains(['Failed', 'Succeeded'], status.phase)."
        ) from None
    except ValueError as error:
        place = getattr(error, "lex_position", getattr(error, "lexer_position", None))
        near = "" if place is None else f" near column {place + 1}"
        raise InputError(f"{option} is not a JMESPath expression: {quoted(text)}{near}; check its syntax.") from None
    for node in nodes:
        if node["type"] == "function_expression":
            function = jmespath.functions.Functions.FUNCTION_TABLE.get(node["value"])
            expected = function["signature"] if function else ()
            variadic = expected and expected[-1].get("variadic") and len(node["children"]) >= len(expected)
            if not function or not (variadic or len(node["children"]) == len(expected)):
                raise InputError(
                    f"{option} calls {node['value']}(), which JMESPath does not have in that form; check it."
                )
    return expression


def _nodes(node: object, depth: int = 0) -> Iterator[Json]:
    if depth > _DEEPEST_EXPRESSION:
        raise RecursionError
    if isinstance(node, dict):
        yield node
        for child in node["children"]:
            yield from _nodes(child, depth + 1)


def _template_marks(value: object, depth: int = 0) -> Iterator[Mapping[str, str]]:
    """The labels and annotations in the workload's templates. Each kind has them at another place in its spec."""
    if isinstance(value, dict) and depth < 12 and "containers" not in value:
        for field, inner in value.items():
            if field in ("labels", "annotations") and isinstance(inner, dict):
                yield shared({name: text for name, text in inner.items() if isinstance(text, str)})
            else:
                yield from _template_marks(inner, depth + 1)
    elif isinstance(value, list) and depth < 12:
        for inner in value:
            yield from _template_marks(inner, depth + 1)


def _contains(whole: object, part: object) -> bool:
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(_contains(whole.get(key), value) for key, value in part.items())
    return whole == part
