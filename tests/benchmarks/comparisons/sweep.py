"""A whole `cleanup.yml --check` against kubectl, kubernetes.core and a bare paged read of the same pods."""

import argparse
import json
import re
import sys

from benchmarks import bare_read, fleet
from benchmarks.arguments import at_least
from benchmarks.fleet import Leak
from benchmarks.measure import Contender, compare, module_contender, run_once
from benchmarks.report import MB, print_figures, print_target
from lab.kube import KubeLab
from support.packages import OLD_CLIENT, installed
from support.running import playbook_command, playbook_env

TARGET_PODS = 10_000
MOST_OF_KUBECTL = 0.35
ANSIBLE_BUNDLE = "ansible==12.3.0"
MOST_MB = 90


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pods", type=at_least(100), default=TARGET_PODS, help="(default: %(default)s)")
    parser.add_argument("--without-k8s-info", action="store_true", help="leave out the slowest contender")


def run(options: argparse.Namespace) -> None:
    pods = fleet.in_whole_namespaces(options.pods)
    with fleet.large_lab(fleet.nodes_for(pods)) as lab:
        print(f"Planting {pods} pods")
        sweep = Sweep(lab, pods, fleet.multiply(lab, pods))
        run_once(sweep.playbook_with_diff())
        print(f"The playbook finds exactly the {len(sweep.leaks)} planted leaks. Mean pod: {_mean_pod_bytes(lab)} B.")
        contenders = [sweep.playbook(), sweep.module(), sweep.kubectl(), sweep.bare_read()]
        contenders += [] if options.without_k8s_info else [sweep.k8s_info()]
        figures = compare(contenders, options.runs)
    playbook, module, kubectl, bare, *slowest = figures
    print_figures(figures, {"KUBECTL": kubectl, "BARE": bare})
    print_target("the playbook's time over kubectl's", playbook.median / kubectl.median, MOST_OF_KUBECTL)
    for k8s_info in slowest:
        print_target("the playbook's time over that of k8s_info", playbook.median / k8s_info.median, 1 / 8)
    print_target("the module's time over the bare read's", module.median / bare.median, 1.2)
    print_target("the playbook's largest process", playbook.peak.largest_process / MB, MOST_MB, " MB")
    if options.pods != TARGET_PODS:
        print(f"The targets are meant for {TARGET_PODS} pods.")


class Sweep:
    """The contenders, each with a check of its answer."""

    def __init__(self, lab: KubeLab, pods: int, leaks: set[Leak]) -> None:
        self.lab, self.pods, self.leaks = lab, pods, leaks
        self.env = playbook_env(lab.env())
        # The leaks are new, and may have more owners than the default cap allows.
        self.options = {"min_age": 0, "max_owners": pods}

    def playbook(self) -> Contender:
        def fault_in(output: str) -> str | None:
            expected = f"\n{len(self.leaks)} leaks, 0 suspects: {len(self.leaks)} planned."
            return None if expected in output else f"expected {expected.strip()!r} in:\n{output[-2000:]}"

        return Contender("cleanup.yml --check", self._playbook_command(), self.env, fault_in)

    def playbook_with_diff(self) -> Contender:
        """The table shows only the first findings; the diff can name them all."""

        def fault_in(output: str) -> str | None:
            planned = re.findall(r"^- \w+ (\S+)/(\S+) \(\w+, (\w+)\)$", output, re.MULTILINE)
            return self._difference({Leak(*row) for row in planned})

        command = self._playbook_command("--diff", max_findings=self.pods)
        return Contender("cleanup.yml --check --diff", command, self.env, fault_in)

    def module(self) -> Contender:
        def fault_in(output: str) -> str | None:
            findings = json.loads(output)["findings"]
            return self._difference({Leak(each["namespace"], each["name"], each["rule"]) for each in findings})

        arguments = {**self.options, "max_findings": self.pods, "_ansible_check_mode": True}
        return module_contender("orphan_sweep", arguments, self.env, fault_in)

    def k8s_info(self) -> Contender:
        """What a playbook would use to read the pods without this collection."""
        tasks = [{"kubernetes.core.k8s_info": {"kind": "Pod"}, "register": "found"}]
        tasks.append({"debug": {"msg": "{{ found.resources | length }} pods"}})
        playbook = self.lab.dir / "k8s_info.yml"
        playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
        # The client that this release of kubernetes.core was made for.
        env = {
            **self.env,
            "ANSIBLE_COLLECTIONS_PATH": str(installed(ANSIBLE_BUNDLE)),
            "PYTHONPATH": str(installed(*OLD_CLIENT)),
        }
        return Contender(
            "playbook with k8s_info",
            playbook_command(playbook),
            env,
            lambda output: None if f'"{self.pods} pods"' in output else f"did not read every pod:\n{output[-2000:]}",
        )

    def kubectl(self) -> Contender:
        command = [self.lab.bin / "kubectl", "get", "pods", "-A", "-o", "json"]
        # Parsing this much output would take longer than the other runs; only pods have a QoS class.
        return Contender(
            "kubectl get pods -A -o json", command, self.env, lambda output: self._miscount(output.count('"qosClass"'))
        )

    def bare_read(self) -> Contender:
        command = [sys.executable, "-P", bare_read.__file__, self.lab.server, self.lab.ca_file]
        env = {**self.env, "LAB_TOKEN": self.lab.token}
        return Contender("bare paged read", command, env, lambda output: self._miscount(int(output)))

    def _playbook_command(self, *arguments: str, **options: object) -> list[str]:
        variables = {f"noleak_{name}": value for name, value in {**self.options, **options}.items()}
        return playbook_command("cleanup.yml", "--check", *arguments, variables=variables)

    def _difference(self, found: set[Leak]) -> str | None:
        if found == self.leaks:
            return None
        missed, extra = sorted(self.leaks - found), sorted(found - self.leaks)
        return f"missed {len(missed)} leaks {missed[:3]} and found {len(extra)} that were not planted {extra[:3]}"

    def _miscount(self, count: int) -> str | None:
        return None if count == self.pods else f"read {count} pods of {self.pods}"


def _mean_pod_bytes(lab: KubeLab) -> int:
    sample = lab.api.request("GET", "/api/v1/pods?limit=500")["items"]
    return len(json.dumps(sample, separators=(",", ":"))) // len(sample)
