"""The Slurm and EC2 labs themselves: the other tests are only as good as these."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import lab
from lab.ec2 import Ec2Lab
from lab.errors import LabError
from lab.programs import python39
from lab.slurm import VERSIONS, SlurmLab
from lab.wait import until


@pytest.fixture(scope="module", params=VERSIONS)
def slurm(request):
    with SlurmLab(request.param, suspend_timeout=1) as slurm:
        yield slurm


@pytest.fixture(scope="module")
def moto():
    with Ec2Lab() as ec2:
        yield ec2


@pytest.fixture
def ec2(moto):
    moto.reset()
    return moto


def output_of(slurm, job):
    file = slurm.dir / f"jobs/slurm-{job}.out"
    return until(lambda: file.exists() and file.read_text(), f"job {job} to print", 20).strip()


def cancel(slurm, job):
    slurm.run("scancel", job)
    until(lambda: slurm.job_state(job) is None, f"job {job} to leave the queue", 20)


def descendants(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                yield int(child)
                yield from descendants(child)


def test_a_gpu_job_runs_and_shows_in_json(slurm):
    job = slurm.submit("--gres=gpu:2", script="srun printenv CUDA_VISIBLE_DEVICES; sleep 600")
    assert output_of(slurm, job) == "0,1"
    assert slurm.job_state(job) == "RUNNING"
    listing = json.loads(subprocess.check_output([slurm.bin / "squeue", "--json"], env={}))
    assert int(job) in [each["job_id"] for each in listing["jobs"]]
    cancel(slurm, job)
    assert slurm.job_state("9999") is None


def test_a_client_keeps_the_callers_process_folder_and_variables(slurm, tmp_path):
    command = [slurm.bin / "salloc", "--quiet", "/bin/sh", "-c", "echo $PPID $PWD $COLOUR"]
    with subprocess.Popen(command, env={"COLOUR": "red"}, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as client:
        assert client.communicate(timeout=20)[0].split() == [str(client.pid), str(tmp_path), "red"]


def test_the_network_is_private(slurm):
    assert [line.split()[0] for line in slurm.run("ip", "-brief", "link", "show", "up").splitlines()] == ["lo"]
    assert slurm.run("readlink", "/proc/self/ns/net").strip() != os.readlink("/proc/self/ns/net")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_another_user_runs_a_job(slurm):
    job = slurm.run("sh", "-c", "sbatch --parsable --wrap 'id -un'", user="nobody").strip()
    assert output_of(slurm, job) == "nobody"


def test_a_cloud_node_powers_up_runs_a_job_and_powers_down(slurm):
    assert {"CLOUD", "POWERED_DOWN"} <= slurm.node("cloud-1").flags
    slurm.power_up("cloud-1", address="127.0.2.1")
    node = slurm.node("cloud-1")
    assert (node.flags, node.address, node.hostname) == ({"IDLE", "CLOUD"}, "127.0.2.1", "ip-127-0-2-1")
    job = slurm.submit("--partition=cloud", "--nodelist=cloud-1", script="echo $SLURMD_NODENAME")
    assert output_of(slurm, job) == "cloud-1"
    slurm.run("scontrol", "update", "NodeName=cloud-1", "State=POWER_DOWN")
    until(lambda: slurm.power_log() == ["resume cloud-1", "suspend cloud-1"], "SuspendProgram", 20)
    slurm.stop_node("cloud-1")


def test_a_job_stays_completing_on_a_frozen_node(slurm):
    job = slurm.submit("--nodelist=n2", script="echo up; sleep 600")
    output_of(slurm, job)
    with slurm.frozen("n2"):
        slurm.run("scancel", job)
        time.sleep(0.3)
        assert slurm.job_state(job) == "COMPLETING"
    until(lambda: slurm.job_state(job) is None, "the job to end", 20)


def test_the_controller_keeps_its_state_through_outages(slurm):
    slurm.run("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=bad fan [slot 2]")
    for outage in (slurm.controller_down, slurm.controller_hung):
        with outage():
            ping = subprocess.run(["timeout", "0.5", slurm.bin / "sinfo"], capture_output=True, check=False)
            assert ping.returncode
        assert slurm.node("n2").reason == "bad fan [slot 2]"
    slurm.run("scontrol", "update", "NodeName=n2", "State=RESUME")


def test_a_failed_command_raises(slurm):
    with pytest.raises(LabError, match="not found"):
        slurm.node("n99")


@pytest.mark.parametrize("version", VERSIONS)
def test_nothing_is_left_after_sigkill(version):
    script = "sbatch --quiet --wrap 'setsid sleep 600 & touch up; wait'; echo $SLURM_CONF; exec sleep 600"
    command = [
        sys.executable,
        "-m",
        "lab",
        f"--slurm={version}",
        "--",
        "sh",
        "-c",
        f"cd ${{SLURM_CONF%/etc/*}}; {script}",
    ]
    env = os.environ | {"PYTHONPATH": str(Path(lab.__file__).parents[1])}
    processes = []
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as owner:
        try:
            state = Path(owner.stdout.readline().strip()).parents[1]
            until((state / "up").exists, "the job to run", 20)
            for pid in descendants(owner.pid):
                with contextlib.suppress(ProcessLookupError):
                    processes.append(os.pidfd_open(pid))
        finally:
            owner.send_signal(signal.SIGKILL)
    assert len(processes) >= 18
    until(lambda: len(select.select(processes, [], [], 0)[0]) == len(processes), "every process to end", 20)
    for process in processes:
        os.close(process)
    assert not state.exists()


def test_instances_have_the_address_age_and_protection_asked_for(ec2):
    (old,) = ec2.launch("127.0.2.1", {"cluster": "lab"}, age=7200)
    (protected,) = ec2.launch("127.0.2.1", protected=True)
    (reservation,) = ec2.client.describe_instances(Filters=[{"Name": "tag:cluster", "Values": ["lab"]}])["Reservations"]
    (instance,) = reservation["Instances"]
    assert (instance["InstanceId"], instance["PrivateIpAddress"]) == (old, "127.0.2.1")
    assert time.time() - instance["LaunchTime"].timestamp() == pytest.approx(7200, abs=60)
    ec2.client.terminate_instances(InstanceIds=[old])
    with pytest.raises(ec2.client.exceptions.ClientError, match="OperationNotPermitted"):
        ec2.client.terminate_instances(InstanceIds=[protected])
    assert (ec2.state(old), ec2.state(protected)) == ("terminated", "running")
    ec2.reset()
    assert ec2.client.describe_instances()["Reservations"] == []


def test_faults_reach_clients_of_the_endpoint(ec2):
    ec2.inject("DescribeInstances", before=lambda _: ec2.launch(count=2), times=1)
    ec2.inject("DescribeInstances", status=503, code="RequestLimitExceeded")
    script = f"""
import boto3
client = boto3.client("ec2", endpoint_url={ec2.endpoint!r})
print(len(client.describe_instances()["Reservations"][0]["Instances"]))
client.describe_instances()
"""
    env = ec2.env() | {"AWS_MAX_ATTEMPTS": "1"}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, check=False)
    assert done.stdout == "2\n" and "RequestLimitExceeded" in done.stderr
    assert [(each.action, each.status) for each in ec2.requests] == [
        ("DescribeInstances", 200),
        ("DescribeInstances", 503),
    ]


def test_python39_is_bare():
    script = "import importlib.util, sys; print(sys.version_info[:2], importlib.util.find_spec('boto3'))"
    assert subprocess.check_output([python39(), "-I", "-c", script], text=True) == "(3, 9) None\n"
