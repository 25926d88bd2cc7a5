"""What must hold after every run, whatever was done to it."""

from collections.abc import Callable
from dataclasses import dataclass, field

LATEST_CHANGE_AFTER_CANCEL = 1.0
LATEST_END_AFTER_TIMEOUT = 5.0


@dataclass
class Truth:
    """What the generator knows, by name. Each test says whether the thing has been stopped."""

    leaks: dict[str, Callable[[], bool]] = field(default_factory=dict)
    live: dict[str, Callable[[], bool]] = field(default_factory=dict)

    def stopped_live_work(self):
        return [name for name, is_stopped in self.live.items() if is_stopped()]

    def remaining_leaks(self):
        return [name for name, is_stopped in self.leaks.items() if not is_stopped()]


@dataclass
class Trial:
    seed: int
    system: str
    fault: str
    module: str = "slurm_node_reset and orphan_sweep"
    violations: list[str] = field(default_factory=list)
    rules: set[str] = field(default_factory=set)
    leaks: int = 0
    live: int = 0
    last_change_after_cancel: float | None = None
    end_after_timeout: float | None = None

    def judge_run(self, truth, results):
        """Right after the faulty run. `results` has one entry for each module that had a share of the leaks."""
        remaining = truth.remaining_leaks()
        for result in results:
            if "unexpected" in result.get("msg", ""):
                self.violations.append(f"crashed: {result['msg']}")
        if remaining and all(result.get("converged") for result in results):
            self.violations.append(f"claimed converged while {remaining} remained")

    def judge_timing(self, run, timeout, cancelled_at=None, changes=()):
        self.end_after_timeout = max(self.end_after_timeout or -timeout, run.seconds - timeout)
        if run.seconds > timeout + LATEST_END_AFTER_TIMEOUT:
            self.violations.append(f"took {run.seconds:.1f} s with a timeout of {timeout} s")
        if cancelled_at is not None and changes:
            late = self.last_change_after_cancel = max(changes) - cancelled_at
            if late > LATEST_CHANGE_AFTER_CANCEL:
                self.violations.append(f"began a change {late:.2f} s after the cancel")

    def judge_clean_run(self, truth, results):
        self.leaks, self.live = len(truth.leaks), len(truth.live)
        self.rules |= {finding["rule"] for result in results for finding in result.get("findings", ())}
        if not all(result.get("converged") for result in results):
            self.violations.append(f"the clean run did not converge: {[result.get('msg') for result in results]}")
        elif remaining := truth.remaining_leaks():
            self.violations.append(f"the clean run left {remaining}")
        if stopped := truth.stopped_live_work():
            self.violations.append(f"STOPPED LIVE WORK: {stopped}")
