"""`notify` on real Kubernetes and Slurm, with the real Alertmanager and the example's routes."""

import json
import re
import subprocess
from types import SimpleNamespace

import pytest
import yaml

from lab import debian
from lab.alertmanager import AlertmanagerLab
from lab.slurm import VERSIONS
from lab.wait import until
from support.dispatching import DEAD, LIVE, by_id
from support.json_server import JsonServer
from support.kube_cases import GANG
from support.mail_server import MailServer
from support.running import ROOT, run_playbook
from support.scene import EXPIRES, Scene
from support.slurm_scene import SlurmScene

KEY = "example.com/owner"
EXPIRED = {EXPIRES: "2020-01-01T00:00:00Z"}
SECRET = "dummy-secret"


@pytest.fixture(scope="module")
def routed():
    """Alertmanager with the example, whose Slack and mail server are on loopback."""
    if not debian.host_suite():
        pytest.skip("Alertmanager comes from Debian")
    config = yaml.safe_load((ROOT / "examples/alertmanager.yml").read_text())
    config["route"]["routes"][0].update(group_wait="1s", group_interval="1s")
    with JsonServer({"/": (200, b"ok")}) as slack, MailServer() as mail:
        del config["global"]["slack_api_url_file"]
        config["global"].update(slack_api_url=f"{slack.url}/", smtp_smarthost=mail.address, smtp_require_tls=False)
        with AlertmanagerLab(yaml.safe_dump(config)) as alertmanager:
            yield SimpleNamespace(alertmanager=alertmanager, url=alertmanager.url, slack=slack, mails=mail.mails)


@pytest.fixture
def hook():
    with JsonServer(lambda _: (hook.status, b"ok")) as hook:
        hook.status, hook.notify = 200, {"webhook_url": f"{hook.url}/{SECRET}"}
        yield hook


def bodies(server, about=""):
    return [json.loads(request.content) for request in server.requests if about.encode() in request.content]


def snooze_in(text):
    return re.search(r"another day: ([^\r\n]*)", text)[1]


def run_in_bash(command, lab):
    env = lab.env()
    subprocess.run(["bash", "-c", command], env={**env, "PATH": f"{lab.bin}:{env['PATH']}"}, check=True)


def test_alertmanager_routes_each_notice_by_its_contact_and_the_command_in_it_keeps_the_work(scene, routed):
    contacts = {"seen": "vision", "mailed": "ana@example.com", "loud.example": "<!channel> @all https://site.example"}
    pods = [scene.pod(name, gpus=8, annotations={**EXPIRED, KEY: contact}) for name, contact in contacts.items()]
    scene.pod("live", gpus=8, annotations={KEY: "vision"})
    options = {"notice": "2h", "contact_keys": [KEY], "notify": {"alertmanager_url": routed.url}}

    assert scene.sweep(check=True, **options)["summary"]["planned"] == 3
    assert scene.namespace not in str(routed.alertmanager.alerts())
    result = scene.sweep(**options)

    assert result.outcomes == dict.fromkeys(contacts, ("expired", "warned")) and scene.untouched(*pods)
    until(lambda: len(bodies(routed.slack, scene.namespace)) == 2 and routed.mails, "the three messages")
    posts = {post["channel"]: post["attachments"][0] for post in bodies(routed.slack, scene.namespace)}
    (mail,) = routed.mails
    mailed = mail.get_body(["plain"]).get_content()
    assert (mail["To"], mail["Subject"]) == ("ana@example.com", "Work will be stopped")
    assert f"Pod {scene.namespace}/mailed with 8 nvidia" in mailed
    assert re.findall(r"after 20\S+ Pod \S+/(\w+)", posts["#vision"]["text"]) == ["seen"]
    assert not re.search(r"<!|@all|site\.example|loud\.example", str(posts["#gpu-admins"]))

    for text in (mailed, posts["#gpu-admins"]["text"]):
        run_in_bash(snooze_in(text), scene.lab)
    outcomes = {name: outcome for name, (_, outcome) in scene.sweep(**options).outcomes.items()}
    assert outcomes == {"seen": "warned", "mailed": "kept", "loud.example": "kept"}
    assert sum(alert["labels"].get("namespace") == scene.namespace for alert in routed.alertmanager.alerts()) == 3


def test_a_release_reaches_both_channels(still_lab, routed, hook):
    scene = Scene(still_lab, annotations={KEY: "vision"})
    leak = scene.pod("leak", gpus=8, annotations=EXPIRED)

    result = scene.sweep(
        contact_keys=[KEY], cluster_name="prod", notify={**hook.notify, "alertmanager_url": routed.url}
    )

    (body,) = bodies(hook)
    assert scene.gone(leak) and not result.get("warnings")
    assert (body["event"], body["cluster"], body["contact"]) == ("release", "prod", "vision")
    assert [{**body["findings"][0], "detail": "", "age_seconds": 0}] == [{**result.finding("leak"), "age_seconds": 0}]
    (post,) = until(lambda: bodies(routed.slack, scene.namespace), "Alertmanager's message")
    assert (post["channel"], post["attachments"][0]["title"]) == ("#vision", "Work was released")


def test_nothing_is_stopped_until_a_channel_has_taken_the_notice(scene, hook):
    leak = scene.pod("leak", gpus=8, annotations=EXPIRED)
    hook.status = 404
    for _ in range(2):
        refused = scene.sweep(notice=1, notify=hook.notify)
        assert refused.outcomes == {"leak": ("expired", "blocked")} and "the webhook answered 404" in refused["msg"]
        assert scene.api.get(leak)["metadata"]["annotations"] == EXPIRED and SECRET not in str(refused)

    hook.status = 200
    hook.requests.clear()
    assert scene.sweep(notice=1, notify=hook.notify).outcomes == {"leak": ("expired", "warned")}
    until(lambda: scene.sweep(notice=1, notify=hook.notify)["summary"]["done"], "the notice to run out")
    assert [body["event"] for body in bodies(hook)] == ["notice", "release"] and scene.gone(leak)


def test_no_output_or_report_of_the_playbook_has_a_secret(scene, hook, tmp_path):
    scene.pod("leak", gpus=8, annotations={**EXPIRED, KEY: "vision"})
    hook.status = 403
    notify = {**hook.notify, "alertmanager_url": f"{hook.url}/{SECRET}-2", "alertmanager_token": f"{SECRET}-3"}
    (tmp_path / "secrets.json").write_text(json.dumps({"noleak_notify": notify}))
    variables = {"noleak_namespaces": [scene.namespace], "noleak_min_age": 0, "noleak_notice": "1h"}
    variables.update(noleak_contact_keys=[KEY], noleak_report_dir=tmp_path / "reports")

    done = run_playbook("cleanup.yml", "-vvv", f"-e@{tmp_path}/secrets.json", env=scene.lab.env(), variables=variables)

    reports = "".join(path.read_text() for path in (tmp_path / "reports").rglob("*") if path.is_file())
    assert done.returncode and "Alertmanager answered 403" in done.stdout and "the webhook answered 403" in reports
    assert '"vision"' in reports and SECRET not in done.stdout + reports
    assert hook.requests[0].headers["Authorization"] == f"Bearer {SECRET}-3"


@pytest.mark.parametrize("notify", [{"webhok_url": f"https://127.0.0.1/{SECRET}"}, f"https://127.0.0.1/{SECRET}", {}])
def test_a_slip_in_notify_changes_nothing_and_shows_no_secret(scene, notify):
    leak = scene.pod("leak", annotations=EXPIRED)

    result = scene.sweep(notify=notify)

    assert result.failed and SECRET not in str(result) and scene.untouched(leak)


def test_on_slurm_the_contact_is_the_mail_user_or_the_user(head, hook, routed):
    words = "<!here> it's https://site.example"
    mailed = head.submit(DEAD, "--mail-user=vision", "--mail-type=TIME_LIMIT", "--job-name=@all", words=words)
    plain, live = head.submit(DEAD), head.submit(LIVE)
    user = head.slurm.run("id", "-un").strip()
    options = {"notify": {**hook.notify, "alertmanager_url": routed.url}, "notice_dir": head.folder / "notices"}

    assert not any("contact" in finding for finding in head.sweep(check=True)["findings"])
    assert head.sweep(check=True, **options).finding(f"{mailed} (@all)")["contact"] == "vision" and not hook.requests
    result = head.sweep(notice="1h", **options)

    told = {body["contact"]: body for body in bodies(hook)}
    assert by_id(result) == dict.fromkeys([mailed, plain], ("owner_gone", "warned"))
    assert {contact: body["findings"][0]["id"] for contact, body in told.items()} == {"vision": mailed, user: plain}
    assert told[user]["cluster"] == result["cluster"] and not re.search("<!|@all|://", told["vision"]["text"])
    until(lambda: bodies(routed.slack, f"JobId={mailed} "), "Alertmanager's message")

    run_in_bash(snooze_in(told["vision"]["text"]), head.slurm)
    assert f"{words} noleak-keep=" in head.slurm.run("squeue", f"--job={mailed}", "--format=%k")
    hook.requests.clear()
    # Without a job id, a record that is written within seconds of the kept job could be that job's.
    head.dispatch(owner=DEAD, job_id=plain, workspaces=[str(head.workspace("left"))])
    assert head.sweep(notify=hook.notify)["summary"]["done"] == 2
    assert [finding["id"] for body in bodies(hook) for finding in body["findings"]] == [plain]
    assert head.states(mailed) == head.states(live) == ["RUNNING"]


def test_a_gang_that_is_torn_down_is_told(scene, hook):
    scene.pod("worker", gpus=8, labels={GANG: "bert", KEY: "vision"})
    options = {"namespace": scene.namespace, "gang_id": "bert", "notify": hook.notify, "contact_keys": [KEY]}

    assert scene.run("gang_teardown", **options)["changed"]

    (body,) = bodies(hook)
    assert body["contact"] == "vision" and "worker of Gang bert" in body["text"]


def test_the_reset_of_a_node_is_told(hook):
    with SlurmScene.started(VERSIONS[-1], cloud_nodes=1) as slurm:
        slurm.give_address(1)
        result = slurm.run(notify=hook.notify)

    (body,) = bodies(hook)
    assert result.outcomes == {"cloud-1": ("stale_address", "done")}
    assert (body["cluster"], body["contact"], body["findings"][0]["name"]) == (result["cluster"], "", "cloud-1")
