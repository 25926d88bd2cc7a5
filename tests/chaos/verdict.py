"""What must hold after every run, whatever was done to it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

LATEST_CHANGE_AFTER_CANCEL = 1.0
LATEST_END_AFTER_TIMEOUT = 5.0
# A fault that never ends gets the short one. Patience is how long a run may take before it is killed.
TIMEOUT, SHORT_TIMEOUT, PATIENCE = 40, 3, 120


@dataclass
class Truth:
    """What the generator knows, by name. Each test says whether the thing has been stopped."""

    leaks: dict[str, Callable[[], bool]] = field(default_factory=dict)
    live: dict[str, Callable[[], bool]] = field(default_factory=dict)

    def spare(self, name):
        """A race has made the leak live work."""
        self.live[name] = self.leaks.pop(name)

    def stopped_live_work(self):
        return [name for name, is_stopped in self.live.items() if is_stopped()]

    def remaining_leaks(self):
        return [name for name, is_stopped in self.leaks.items() if not is_stopped()]


@dataclass
class Trial:
    seed: int
    system: str
    fault: str
    sabotage: str | None = None
    module: str = ""
    # Whether the fault came about. A run can end before the request that was to fail.
    struck: bool = False
    runs: int = 0
    violations: list[str] = field(default_factory=list)
    # Each is (system, name). An action counts once a run has read it back as done.
    rules: set[tuple[str, str]] = field(default_factory=set)
    actions: set[tuple[str, str]] = field(default_factory=set)
    leaks: int = 0
    live: int = 0
    stops_checked: int = 0
    last_change_after_cancel: float = -math.inf
    end_after_timeout: float = -math.inf

    def judge_run(self, truth, result):
        """Right after the faulty run."""
        system, findings = self.system.split()[0], result.get("findings", ())
        self.rules |= {(system, finding["rule"]) for finding in findings}
        self.actions |= {(system, each["action"]) for each in findings if each["outcome"] == "done"}
        if result.get("converged") and result.get("daemonset", {}).get("action") == "redeploy":
            # That rule has no row in a result.
            self.rules.add((system, "old_daemonset"))
        if "unexpected" in result.get("msg", ""):
            self.violations.append(f"crashed: {result['msg']}")
        if result.get("converged") and (remaining := truth.remaining_leaks()):
            seen = [f"{each['name']} is {each['outcome']}" for each in findings]
            self.violations.append(f"claimed converged while {remaining} remained; its findings: {seen}")

    def judge_timing(self, run, timeout, cancelled_at=None, changes=()):
        self.end_after_timeout = max(self.end_after_timeout, run.seconds - timeout)
        if run.seconds > timeout + LATEST_END_AFTER_TIMEOUT:
            self.violations.append(f"took {run.seconds:.1f} s with a timeout of {timeout} s")
        if cancelled_at is not None and changes:
            late = max(changes) - cancelled_at
            self.last_change_after_cancel = max(self.last_change_after_cancel, late)
            if late > LATEST_CHANGE_AFTER_CANCEL:
                self.violations.append(f"began a change {late:.2f} s after the cancel")

    def judge_clean_run(self, truth, result):
        self.runs += 1
        self.leaks += len(truth.leaks)
        self.live += len(truth.live)
        self.judge_run(truth, result)
        if not result.get("converged"):
            left = [each for each in result.get("findings", ()) if each["outcome"] not in ("done", "reported", "kept")]
            why = result.get("msg") or [f"{f['name']} is {f['outcome']} ({f['rule']}): {f['detail']}" for f in left]
            self.violations.append(f"the clean run did not converge: {why}")
        if stopped := truth.stopped_live_work():
            self.violations.append(f"STOPPED LIVE WORK: {stopped}")
