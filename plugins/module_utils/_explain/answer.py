"""One task's answer: the facts about what was asked for, beside what the task's own sweep plans for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from .._ansible.secrets import masked
from .._ansible.task import EXPLANATION, Task
from .._core.errors import NoleakError
from .._core.plan import Plan
from .._core.progress import Outcome, Progress
from .._core.result import build_result
from .._core.text import counted, printable, some
from .._history.reader import HistoryReader
from .description import ABOVE, BELOW, ITSELF, Description, Lookup, Step
from .past import recall
from .question import Question
from .trials import Options, Trial, Trials

_MOST_LISTED = 20
# A command can repeat a job's whole comment.
_LONGEST_TEXT = 2000


def answer(
    task: Task,
    sweep: Callable[[Task], Plan],
    look_up: Callable[[Task, Question], Lookup],
    cluster_of: Callable[[Task], str],
) -> Plan:
    """Puts the answer into the task's result. The sweep only ever runs in check mode."""

    def plan_with(options: Options) -> Plan:
        rehearsal = copy(task)
        rehearsal.options, rehearsal.check_mode = dict(options), True
        return sweep(rehearsal)

    question = Question.parse(task.question)
    lookup, trials = look_up(task, question), Trials(task.options, plan_with)
    found = [_explained(about, trials) for about in lookup.found]
    task.extra[EXPLANATION] = _fit_to_show(
        {
            "found": found,
            "near_matches": lookup.near_matches,
            "problems": lookup.problems,
            **_past(task, question, cluster_of),
        }
    )
    return Plan(warnings=trials.run(lookup.found[0], {}).plan.warnings if found else [])


def _past(task: Task, question: Question, cluster_of: Callable[[Task], str]) -> dict[str, Any]:
    if task.options["history_dir"] is None:
        return {}
    try:
        return {"history": recall(HistoryReader(task.options["history_dir"], cluster_of(task)), question)}
    except NoleakError as error:
        return {"history": [], "history_problem": str(error)}


def _explained(about: Description, trials: Trials) -> dict[str, Any]:
    present = trials.run(about, {})
    try:
        further, untried = trials.that_goes_further(about), []
    except NoleakError as error:
        further, untried = None, [Step(f"Other settings could not be tried: {error}")]
    rows = sorted(present.rows, key=lambda row: (ITSELF, ABOVE, BELOW).index(about.relation(row.finding) or BELOW))
    is_found = any(about.relation(row.finding) != BELOW for row in rows)
    steps = [_step_to(further, present)] if further else [] if rows else about.steps
    steps = list({step[:2]: step for step in (*steps, *_about_keep_marks(about, rows), *untried)}.values())
    return {
        **about.subject._asdict(),
        "state": about.state,
        "accelerators": about.accelerators,
        "owners": [owner._asdict() for owner in about.owners[:_MOST_LISTED]],
        "marks": [mark._asdict() for mark in about.marks[:_MOST_LISTED]],
        "parts": [part._asdict() for part in about.parts[:_MOST_LISTED]],
        "parts_omitted": len(about.parts[_MOST_LISTED:]),
        "findings": _described(about, replace(present.plan, rows=rows[:_MOST_LISTED])),
        "findings_omitted": len(rows[_MOST_LISTED:]),
        "reasons": [
            *(() if is_found else about.reasons[:_MOST_LISTED]),
            *(() if is_found else _about_usage(about, present.plan)),
            *(_hidden_by_options(about, present, further) if further else ()),
            *_left_out_by_policies(about, present),
            *_held_up_by(present),
        ],
        "next_steps": [step._asdict() for step in steps[:_MOST_LISTED]],
    }


def _described(about: Description, plan: Plan) -> list[dict[str, Any]]:
    findings = build_result(plan, check_mode=True, max_findings=len(plan.rows))["findings"]
    return [{**finding, "relation": about.relation(row.finding)} for finding, row in zip(findings, plan.rows)]


def _about_usage(about: Description, plan: Plan) -> list[str]:
    texts = (holding.use.text for holding in plan.holdings if holding.use and holding.id in about.holdings)
    return list(dict.fromkeys(filter(None, texts)))[:_MOST_LISTED]


def _hidden_by_options(about: Description, present: Trial, further: Trial) -> Iterator[str]:
    known = {row.subject.id for row in present.rows}
    causes = {"skip": "that rule is skipped", "gangs": "the search for gangs is off", "min_age": "it is too young"}
    cause = " and ".join(text for option, text in causes.items() if option in further.changes)
    for row in [row for row in further.rows if row.subject.id not in known][:3]:
        subject = "it" if about.relation(row.finding) == ITSELF else row.subject
        found = f"The rule {row.rule} would find {subject} ({row.finding.evidence.text})"
        yield f"{found} if it were in scope." if about.into_scope else f"{found}, but {cause or 'a limit hides it'}."


def _left_out_by_policies(about: Description, present: Trial) -> Iterator[str]:
    # A rule can find one subject in two ways.
    rows = {(row.subject.id, row.rule): row for row in present.plan.left_out if about.relation(row.finding)}
    for row in list(rows.values())[:3]:
        subject = "it" if about.relation(row.finding) == ITSELF else row.subject
        yield f"The rule {row.rule} finds {subject} ({row.finding.evidence.text}), but {row.detail}."


def _held_up_by(present: Trial) -> Iterator[str]:
    plan = present.plan
    if present.is_capped:
        tenants = {row.finding.tenant for row in present.rows}
        own = [text for text in plan.held_back if any(f" {tenant} " in text for tenant in tenants)]
        yield from own or filter(None, [plan.stopped])
    if not present.reach[0]:
        for what, error, blocked in plan.unknown[:5]:
            yield f"The sweep could not read {what}: {error.rstrip('.')}. That blocks {blocked}."


def _about_keep_marks(about: Description, rows: Sequence[Progress]) -> Iterator[Step]:
    for row in rows[:_MOST_LISTED]:
        if row.outcome is Outcome.KEPT:
            yield from about.unkeep(row.finding)
    if about.keep_command and any(row.outcome not in (Outcome.KEPT, Outcome.UNDER_WAY) for row in rows):
        yield Step("To keep it, give it a keep mark.", about.keep_command)


def _step_to(further: Trial, present: Trial) -> Step:
    going = [row for row in further.rows if row.outcome is Outcome.PLANNED]
    if further.reach[0] > present.reach[0]:
        effect = "acts on " + some(f"{row.subject} ({row.action_name})" for row in going)
    else:
        effect = "lists " + some(f"{row.subject} ({row.outcome.value})" for row in further.rows)
    text = f"With these settings the sweep {effect}."
    known = {row.subject.id for row in (*going, *present.plan.with_outcome(Outcome.PLANNED))}
    if others := sum(row.subject.id not in known for row in further.plan.with_outcome(Outcome.PLANNED)):
        text += f" They also make it act on {counted(others, 'other finding')} in this cluster."
    return Step(text, options=further.changes)


def _fit_to_show(value: Any) -> Any:
    """Any text here can come from a user, or quote an error."""
    if isinstance(value, str):
        return printable(masked(value, "detail"), _LONGEST_TEXT)
    if isinstance(value, Mapping):
        return {key: _fit_to_show(inner) for key, inner in value.items()}
    return [_fit_to_show(inner) for inner in value] if isinstance(value, (list, tuple)) else value
