"""`ownerguard run`, around commands that are no Go suites."""

import json
import os
import pty
import signal
import sys
from xml.etree import ElementTree

import pytest
from guides import blocks
from protection import bound
from runs import ASSETS, rules_in
from test_attach import registered

from testbed.guard import ROOT
from testbed.objects import CONFIG_MAP, DATABASE, NOTE, new, ref
from testbed.processes import wait_for


@pytest.fixture
def attached(runs, plane, unguarded):
    runs.env["KUBECONFIG"] = str(plane.kubeconfig)
    yield runs
    assert registered(plane) == ""


@pytest.fixture
def during(attached):
    """Runs a function in place of a command, and returns the report."""

    def run(writes, *flags, code):
        with attached.start(*flags, "--", "sh", "-c", "echo ready; cat") as child:
            assert child.stdout.readline() == "ready\n", child.stderr.read()
            writes()
            _, attached.stderr = child.communicate("", timeout=60)
        assert child.returncode == code, attached.stderr
        return json.loads(attached.report_file.read_text())

    return run


def status(obj, **fields):
    return obj | {"status": fields}


def test_start_gives_any_suite_a_control_plane_and_the_report_that_the_guide_shows(runs, tmp_path):
    report = runs.run("--start", "--junit=junit.xml", "--", ROOT / "examples/faulty-writer.sh", code=1)
    assert runs.stdout == "configmap/settings created\nwill retry\n"
    assert runs.stderr.endswith(blocks("docs/operator-tests.md", "console")[-1])
    [finding] = report["findings"]
    expected = {"rule": "owner-missing", "name": "orders-data", "user": "admin", "fieldManager": "kubectl-create"}
    assert finding.items() >= (expected | {"count": 1}).items()
    assert finding["fix"].startswith("Name an existing owner")
    cases = ElementTree.parse(tmp_path / "junit.xml").findall(".//testcase")
    assert [(case.get("classname"), len(case)) for case in cases] == [("run", 0), ("owner-missing", 1)]


def test_the_python_client_knows_our_answers_and_the_collector_runs(runs):
    report = runs.run("--start", "--", sys.executable, ROOT / "tests/cluster/python_client.py", code=1)
    assert rules_in(report) == ["owner-missing", "owner-scope"]


@pytest.mark.parametrize("missing", ["etcd", "kube-apiserver"])
def test_a_missing_program_is_named_with_how_to_get_it(runs, tmp_path, missing):
    for name in {"etcd", "kube-apiserver"} - {missing}:
        (tmp_path / name).symlink_to(ASSETS / name)
    runs.run("--start", "--", "/bin/true", code=2, env={"KUBEBUILDER_ASSETS": str(tmp_path), "PATH": ""})
    assert runs.stderr.startswith(f"ownerguard: {missing} is neither")
    assert "setup-envtest" in runs.stderr


def test_a_program_that_does_not_start_is_shown_with_its_output(runs, tmp_path):
    (tmp_path / "etcd").write_text("#!/bin/sh\necho out of disk >&2; exit 3")
    (tmp_path / "etcd").chmod(0o700)
    runs.run("--start", "--", "true", code=2, env={"KUBEBUILDER_ASSETS": str(tmp_path)})
    assert "etcd ended with exit code 3:\nout of disk" in runs.stderr


def test_a_signal_during_start_up_leaves_nothing(runs):
    with runs.start("--start", "--", "touch", "ran") as child:
        wait_for("the API server", lambda: list(runs.temporary.glob("*/kube-apiserver.log")))
        child.terminate()
        assert child.wait(60) == 128 + signal.SIGTERM
    assert runs.leftovers() == []
    assert not (runs.directory / "ran").exists()


def test_arguments_input_output_and_the_exit_code_pass_through(attached):
    script = 'cat; printf "<%s>" "$@"; echo oops >&2; exit 7'
    attached.run("--", "sh", "-c", script, "sh", "[a,b]", "", "--", "--strict", "a b", stdin="in", code=7)
    assert attached.stdout == "in<[a,b]><><--><--strict><a b>"
    assert attached.stderr.startswith("oops\n")


def test_a_run_that_saw_no_write_fails_and_one_plain_write_is_enough(attached, ns):
    assert attached.run("--", "kubectl", "get", "namespaces", code=2)["writes"] == 0
    assert "no write was seen" in attached.stderr
    assert attached.run("--", "kubectl", "-n", ns, "create", "configmap", "plain", code=0)["writes"] == 1
    attached.run("--", "no-such-program", code=2)
    assert "cannot run no-such-program" in attached.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_a_signal_reaches_the_command_and_what_it_leaves_running_is_ended(attached, number):
    script = f"trap 'echo caught; exit 9' {number.name[3:]}; setsid sleep 100 >/dev/null 2>&1 & echo ready; wait"
    with attached.start("--", "bash", "-c", script, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as child:
        assert child.stdout.readline() == "ready\n"
        child.send_signal(number)
        assert child.communicate(timeout=60)[0] == "caught\n"
    assert (child.returncode, attached.leftovers()) == (9, [])


def test_on_a_terminal_the_command_can_read_and_gets_one_ctrl_c(attached):
    program = """
import signal
awaited = {signal.SIGINT, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
print("read", input(), flush=True)
for _ in range(2):
    print(signal.Signals(signal.sigtimedwait(awaited, 60).si_signo).name, flush=True)
"""
    ours, theirs = pty.openpty()

    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.close(os.open(os.ttyname(theirs), os.O_RDWR))

    with attached.start("--", sys.executable, "-c", program, stdin=theirs, preexec_fn=take_terminal) as child:
        os.write(ours, b"hello\n")
        assert child.stdout.readline() == "read hello\n"
        os.write(ours, b"\x03")
        assert child.stdout.readline() == "SIGINT\n"
        # It takes the same way as a second SIGINT would, and cannot overtake one.
        child.send_signal(signal.SIGUSR1)
        assert child.communicate(timeout=60)[0] == "SIGUSR1\n"
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["process", "group"])
def test_even_sigkill_leaves_nothing(attached, kill):
    with attached.start("--", "sh", "-c", "echo ready; sleep 100") as child:
        assert child.stdout.readline() == "ready\n"
        kill(child.pid, signal.SIGKILL)
        wait_for("the clean-up", lambda: attached.leftovers() == [])


def test_findings_are_grouped_and_counted_and_a_notice_fails_the_run(attached, during, api, ns, owner):
    def writes():
        for number in [0, 0, 0, *range(1, 8)]:
            api.create(new(CONFIG_MAP, ns, f"orphan-{number}", [ref(owner, uid="gone")]), fieldManager="maker")

    report = during(writes, code=1)
    assert [finding["count"] for finding in report["findings"]] == [3] + [1] * 7
    assert f'ConfigMap {ns}/orphan-0, by "maker" of user "admin", 3 times\n' in attached.stderr
    assert (attached.stderr.count("fix: "), attached.stderr.count("and 3 more")) == (1, 1)

    def erase():
        for name in "ab":
            api.patch(owner, {"status": {"parents": [{"controllerName": name}]}}, "status").require()

    assert rules_in(during(erase, code=1)) == ["status-entry-erased"]


def test_repairs_and_the_delete_notice_are_off_unless_named_and_audit_fails_nothing(during, api, ns, owner):
    twice = new(CONFIG_MAP, ns, "twice", [ref(owner), ref(owner, blockOwnerDeletion=True)])
    codes = []
    assert rules_in(during(lambda: codes.append(api.create(twice).code), code=1)) == ["two-controllers"]
    stored = api.create(new(CONFIG_MAP, ns, "twice", [ref(owner)])).require()
    twice["metadata"] |= {"resourceVersion": stored["metadata"]["resourceVersion"]}
    during(lambda: codes.append(api.put(twice).code), code=1)
    during(lambda: codes.append(api.put(twice).code), "--repair=owner-duplicate=on", code=1)
    assert codes == [422, 422, 200]

    bound(api, ns, "data", [ref(owner)])

    def tidy():
        api.create(new(CONFIG_MAP, ns, "loose", [ref(owner, controller=False)]), dryRun="All").require()
        api.delete(owner, dryRun=["All"]).require()

    assert rules_in(during(tidy, code=0)) == ["no-controller"]
    assert "delete-loses-data" in rules_in(during(tidy, "--mode=delete-loses-data=warn", code=1))


def test_a_conflict_is_a_fault_only_where_a_status_is_lost_by_it(during, api, ns):
    def overtaken(name, by="other"):
        read = api.create(new(DATABASE, ns, name)).require()
        first = api.put(status(read, phase="Pending"), "status", fieldManager=by).require()
        current = api.put(status(first, phase="Ready"), "status", fieldManager=by).require()
        api.catch_up(current)
        return read, current

    def lose(stale, phase):
        assert api.put(status(stale, phase=phase), "status", fieldManager="operator").code == 409

    def writes():
        stale, current = overtaken("retried")
        lose(stale, "Failed")
        api.put(status(current, phase="Failed"), "status").require()
        lose(overtaken("needless")[0], "Ready")
        lose(overtaken("repeated", by="operator")[0], "Pending")
        stale, current = overtaken("deleted")
        lose(stale, "Failed")
        api.delete(current).require()
        lose(overtaken("dropped")[0], "Failed")
        lose(overtaken("dropped-too", by="operator")[0], "Failed")

    findings = during(writes, code=1)["findings"]
    assert [(f["rule"], f["name"]) for f in findings] == [("status-stale", "dropped"), ("status-stale", "dropped-too")]


def test_injection_hits_each_first_status_write_of_the_kinds_named(attached, during, api, ns):
    def writes():
        objects = {name: api.create(new(DATABASE, ns, name)).require() for name in ("retried", "dropped", "replaced")}
        for obj in objects.values():
            api.put(status(obj, phase="Ready"), "status", dryRun="All").require()
            reply = api.put(status(obj, phase="Ready"), "status", fieldManager="operator")
            assert (reply.code, reply.body["reason"]) == (409, "Conflict")
        api.put(status(objects["retried"], phase="Ready"), "status").require()
        api.delete(objects["replaced"]).require()
        api.create(new(DATABASE, ns, "replaced")).require()
        api.put(status(api.create(new(NOTE, ns, "spared")).require(), phase="Ready")).require()

    report = during(writes, "--inject-conflicts=database,Databse", code=1)
    found = [(finding["rule"], finding["name"], finding["fieldManager"]) for finding in report["findings"]]
    assert (found, report["injectedConflicts"]) == ([("conflict-not-retried", "dropped", "operator")], 3)
    assert [line for line in attached.stderr.splitlines() if "warning" in line] == [
        'ownerguard: warning: --inject-conflicts: no status of kind "Databse" was written'
    ]

    def without_subresource():
        note = status(api.create(new(NOTE, ns, "hit")).require(), phase="Ready")
        assert [api.put(note).code for _ in range(2)] == [409, 200]

    during(without_subresource, "--inject-conflicts", code=0)


def test_it_stops_before_the_command_where_it_may_not_register(attached, plane):
    attached.run("--", "touch", "ran", code=2, env={"KUBECONFIG": str(plane.guard_kubeconfig)})
    assert "cannot register: " in attached.stderr
    assert not (attached.directory / "ran").exists()
