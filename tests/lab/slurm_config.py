"""The configuration files of a Slurm lab."""

import os
import pwd
import shlex
from dataclasses import dataclass
from pathlib import Path

from lab.slurm_programs import PLUGINS

CONTROLLER_PORT = 6817
# Every slurmd listens on all addresses, so each node has a port of its own, below the kernel's range for clients.
NODE_PORTS, CLOUD_PORTS = 7000, 10000
MOST_NODES, MOST_CLOUD_NODES = 250, 20000
LISTS = ("slurmctldparameters", "schedulerparameters", "slurmdparameters", "privatedata")


@dataclass(frozen=True)
class SlurmConfig:
    version: str
    nodes: int
    cloud_nodes: int
    extra: str
    show_cloud: bool
    suspend_timeout: int
    resume_timeout: int

    def write(self, state: Path) -> None:
        etc = state / "etc"
        (etc / "slurm.conf").write_text(_merge(self._settings(state), self._nodes() + self.extra.splitlines()))
        for number, device in enumerate(("null", "zero")):
            (etc / f"gpu{number}").symlink_to(f"/dev/{device}")
        (etc / "gres.conf").write_text(f"NodeName=n[1-{self.nodes}] Name=gpu File={etc}/gpu[0-1]\n" * bool(self.nodes))
        # 22.05 cannot do without a cgroup plugin, but leaves this one unused.
        (etc / "cgroup.conf").write_text(f"CgroupPlugin={'cgroup/v1' if self.version == '22.05' else 'disabled'}\n")
        (etc / "plugstack.conf").touch()
        (state / "power.log").touch()
        for action in ("suspend", "resume"):
            (etc / action).write_text(f'#!/bin/sh\necho "{action} $*" >>{shlex.quote(str(state / "power.log"))}\n')
        for file in etc.iterdir():
            if not file.is_symlink():
                file.chmod(0o755 if file.name in ("suspend", "resume") else 0o644)
        (state / "munge.key").touch(0o600)
        (state / "munge.key").write_bytes(os.urandom(128))

    def _settings(self, state: Path) -> dict[str, object]:
        user = pwd.getpwuid(os.geteuid()).pw_name
        settings = {
            "ClusterName": "lab",
            "SlurmctldHost": "localhost(127.0.0.1)",
            "SlurmctldPort": CONTROLLER_PORT,
            "SlurmUser": user,
            "SlurmdUser": user,
            "AuthType": "auth/munge",
            "AuthInfo": f"socket={state}/munge.sock",
            "PluginDir": PLUGINS,
            "PlugStackConfig": state / "etc/plugstack.conf",
            "StateSaveLocation": state / "state",
            "SlurmdSpoolDir": state / "spool/%n",
            "SlurmctldPidFile": state / "run/slurmctld.pid",
            "SlurmdPidFile": state / "run/slurmd-%n.pid",
            "MailProg": "/bin/true",
            "MpiDefault": "none",
            "ProctrackType": "proctrack/linuxproc",
            "TaskPlugin": "task/none",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU",
            "SlurmdParameters": "config_overrides",
            "SchedulerParameters": "batch_sched_delay=0,sched_interval=1,bf_interval=1",
            "SlurmctldParameters": "power_save_interval=1",
            "GresTypes": "gpu",
            "ReturnToService": 2,
            "MessageTimeout": 3,
            "KillWait": 3,
            "TreeWidth": 65533,
            "SuspendProgram": state / "etc/suspend",
            "ResumeProgram": state / "etc/resume",
            "SuspendTime": 36000,  # Turns power saving on, but outlasts any lab.
            "SuspendTimeout": self.suspend_timeout,
            "ResumeTimeout": self.resume_timeout,
            "SuspendRate": 0,
            "ResumeRate": 0,
        }
        if self.nodes:
            settings["SuspendExcNodes"] = f"n[1-{self.nodes}]"
        if self.show_cloud and self.version == "22.05":
            settings["PrivateData"] = "cloud"
        return settings

    def _nodes(self) -> list[str]:
        lines = [
            f"NodeName=n{number} NodeAddr=127.0.1.{number} Port={NODE_PORTS + number} CPUs=64 Gres=gpu:2"
            for number in range(1, self.nodes + 1)
        ]
        if self.nodes:
            lines.append(f"PartitionName=main Nodes=n[1-{self.nodes}] Default=YES")
        if count := self.cloud_nodes:
            lines.append(
                f"NodeName=cloud-[1-{count}] State=CLOUD Port=[{CLOUD_PORTS + 1}-{CLOUD_PORTS + count}] CPUs=2"
            )
            lines.append(f"PartitionName=cloud Nodes=cloud-[1-{count}]")
        return lines


def _merge(settings: dict[str, object], lines: list[str]) -> str:
    """Lines replace the settings they name, or extend those that are lists. Slurm would complain in every client."""
    names = {name.lower(): name for name in settings}
    others = []
    for line in lines:
        key, _, value = line.strip().partition("=")
        if name := names.get(key.lower()):
            settings[name] = f"{settings[name]},{value}" if key.lower() in LISTS else value
        else:
            others.append(line.strip())
    return "\n".join([*(f"{name}={value}" for name, value in settings.items()), *others, ""])
