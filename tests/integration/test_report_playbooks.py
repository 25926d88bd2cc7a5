"""The reports and stats that the playbooks leave behind."""

import json
import re

from support.running import ROOT, run_playbook
from support.scene import EXPIRES, Scene, in_seconds


def leak(scene, name="leak"):
    return scene.pod(name, annotations={EXPIRES: in_seconds(-3600)}, gpus=8)


def play(scene, playbook, folder, *arguments, **options):
    options = {"namespaces": [scene.namespace], "min_age": 0, "report_dir": folder, **options}
    variables = {f"noleak_{name}": value for name, value in options.items()}
    return run_playbook(playbook, *arguments, env=scene.lab.env(), variables=variables)


def report_in(folder):
    assert sorted(path.name for path in folder.iterdir()) == ["noleak.prom", "report.html", "report.json"]
    return json.loads((folder / "report.json").read_text())


def test_a_fleet_with_failing_hosts_gets_one_report_and_its_stats(scene, tmp_path):
    for index in range(3):
        leak(scene, f"leak-{index}")
    clusters = {
        "dropped": {"noleak_context": "lab", "noleak_gangs": "not a list"},
        "good": {"noleak_context": "lab"},
        "broken": {"noleak_kubeconfig": "/no/such/file"},
    }
    # An ssh that fails as it does when nobody answers.
    ssh = tmp_path / "ssh"
    ssh.write_text("#!/bin/sh\necho 'No route to host' >&2\nexit 255\n")
    ssh.chmod(0o755)
    heads = {"head": {"ansible_ssh_executable": str(ssh), "ansible_python_interpreter": "python3"}}
    inventory, folder = tmp_path / "inventory.json", tmp_path / "new/reports"
    inventory.write_text(json.dumps({"kubernetes_clusters": {"hosts": clusters}, "slurm_head_nodes": {"hosts": heads}}))
    (tmp_path / "ansible.cfg").write_text(f"[defaults]\ncollections_path={ROOT}/collections\nshow_custom_stats=true\n")
    variables = {"noleak_namespaces": [scene.namespace], "noleak_min_age": 0, "noleak_max_findings": 1}

    def cleanup(*arguments):
        arguments = ("noleak.cluster.cleanup", "-i", inventory, "-e", "noleak_report_dir=new/reports", *arguments)
        done = run_playbook(*arguments, env=scene.lab.env(), variables=variables, cwd=tmp_path)
        assert done.returncode == 2 and done.stdout.count("Report: ") == 1, done.stdout
        return done.stdout, json.loads(re.search(r"RUN: (.*)", done.stdout)[1])["noleak"], report_in(folder)

    # Two hosts stand for one cluster. Side by side, both might see the leaks.
    output, stats, report = cleanup("--diff", "--forks", "1")
    assert len(report["findings"]) == 3 and output.count("(delete, expired)") == 1 and "... and 2 more" in output
    assert stats["summary"] == report["summary"] and stats["failed_hosts"] == ["broken", "dropped", "head"]
    assert report["summary"]["accelerators_freed"] == {"nvidia.com/gpu": 24}
    hours = sum(8 * finding["age_seconds"] for finding in report["findings"]) / 3600
    assert report["summary"]["accelerator_hours_wasted"]["at_most"] == round(hours, 3)
    assert "could not be reached" in report["hosts"][-1]["problems"][0]
    of_good = re.findall(r'.*"good".*', (folder / "noleak.prom").read_text())

    _, stats, report = cleanup("--limit", "broken")
    assert (report["limit"], stats["host_count"], stats["succeeded"]) == ("broken", 1, False)
    assert of_good and re.findall(r'.*"good".*', (folder / "noleak.prom").read_text()) == of_good


def test_an_audit_and_a_finalize_report_and_do_not_pass_for_a_cleanup(scene, tmp_path):
    pod = leak(scene)
    done = play(scene, "playbooks/audit.yml", tmp_path, fail_on="leaks")
    report = report_in(tmp_path)
    assert done.returncode == 2 and scene.untouched(pod), done.stdout
    assert (report["check_mode"], report["succeeded"], report["summary"]["planned"]) == (True, True, 1)

    done = play(scene, "playbooks/finalize.yml", tmp_path, "--check", owner="run:ci/7")
    assert done.returncode == 0 and report_in(tmp_path)["run"] == "finalize", done.stdout
    modes = set(re.findall(r'run="(\w+)",check_mode="(\w+)"', (tmp_path / "noleak.prom").read_text()))
    assert modes == {("cleanup", "true"), ("finalize", "true")}


def test_a_bad_folder_stops_the_run_before_any_change(scene, tmp_path):
    pod, file = leak(scene), tmp_path / "file"
    file.touch()
    done = play(scene, "cleanup.yml", file, fail_on="never")
    assert done.returncode == 2 and scene.untouched(pod), done.stdout
    assert f'"msg": "The reports cannot be written to report_dir {file}: it is not a folder."' in done.stdout


def freed_in(folder):
    found = re.findall(
        r'^noleak_accelerators_freed_total.*run="(\w+)".* (\d+)$', (folder / "noleak.prom").read_text(), re.MULTILINE
    )
    return [(run, int(count)) for run, count in found]


def test_playbooks_in_one_command_count_each_device_once_and_report_as_what_they_are(scene, tmp_path):
    leak(scene)
    done = play(scene, "cleanup.yml", tmp_path, "cleanup.yml", "playbooks/audit.yml")
    report = report_in(tmp_path)
    assert done.returncode == 0 and freed_in(tmp_path) == [("cleanup", 8)], done.stdout
    assert (report["check_mode"], report["summary"]["done"]) == (True, 0)


def test_each_report_of_a_playbook_adds_only_what_its_folder_has_not_counted(scene, tmp_path):
    other, first, second = Scene(scene.lab), tmp_path / "first", tmp_path / "second"
    leak(scene), leak(other)
    (tmp_path / "link").symlink_to(first)

    def sweep(where):
        role = {"name": "noleak.cluster.orphan_sweep"}
        return {"ansible.builtin.include_role": role, "vars": {"orphan_sweep_namespaces": [where.namespace]}}

    reports = [
        {"noleak.cluster.fleet_report": {"report_dir": str(path)}} for path in (first, tmp_path / "link", second)
    ]
    tasks = [sweep(scene), reports[0], sweep(other), *reports]
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    done = play(scene, tmp_path / "play.yml", first)
    assert done.returncode == 0 and freed_in(first) == freed_in(second) == [("cleanup", 16)], done.stdout
    assert report_in(first)["summary"]["done"] == 2
