"""Nobody reads the log, as when a node's disk is full or its container runtime hangs."""

import json
import signal
import subprocess
import threading

import pytest
from expect import refused
from installation import orphan
from reviews import connect, review_of

from testbed.guard import BINARY, Guard
from testbed.objects import CONFIG_MAP, new, ref
from testbed.processes import wait_for


class Piped(Guard):
    """Its log is a pipe, which is read up to the `serving` line."""

    def __init__(self, start, directory, kubeconfig):
        self.settings, self.ca = [], directory / "ca.crt"
        listen = ["--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0", f"--cert-dir={directory}"]
        self.child = start([BINARY, "serve", *listen, f"--kubeconfig={kubeconfig}"], stderr=subprocess.PIPE, env={})
        started = next(line for line in map(json.loads, self.child.stderr) if line["msg"] == "serving")
        self.address, self.metrics_address = started["listen"], started["metricsListen"]

    def cause_findings(self, count):
        """Each makes a line that is longer than one write to a pipe."""
        owners = [ref(new(CONFIG_MAP, "default", name), uid=name) for name in "ab"]
        review = review_of(new(CONFIG_MAP, "default", "c", owners))
        connection = connect(self)
        for number in range(count):
            review["request"]["uid"] = f"{number} " + "x" * 5000
            connection.request("POST", "/mutate", json.dumps(review))
            assert not json.load(connection.getresponse())["response"]["allowed"]
        connection.close()


@pytest.fixture
def piped(background, tmp_path, plane):
    return Piped(background, tmp_path / "certs", plane.guard_kubeconfig)


def numbers_in(lines):
    return [int(line["review"].split()[0]) for line in lines if " " in line.get("review", "")]


def test_a_log_that_nobody_reads_holds_up_no_write_and_no_exit(unguarded, plane, api, ns, piped):
    piped.cause_findings(50)
    with piped.registered(plane, "Fail"):
        refused(api.create(orphan(ns)), "owner-missing")
    piped.child.send_signal(signal.SIGTERM)
    assert piped.child.wait(30) == 0


@pytest.mark.parametrize(("sent", "overflows"), [(50, False), (500, True)])
def test_lines_wait_whole_and_in_order_and_those_beyond_the_backlog_are_counted(piped, sent, overflows):
    piped.cause_findings(sent)
    lines = []
    reader = threading.Thread(target=lambda: [lines.append(json.loads(line)) for line in piped.child.stderr])
    reader.start()

    def reported():
        return sum(int(line["count"]) for line in lines if line["msg"] == "log lines dropped")

    try:
        wait_for("every line to be accounted for", lambda: len(numbers_in(lines)) + reported() == sent)
        wait_for("the metric", lambda: piped.count("log_lines_dropped") == reported())
    finally:
        piped.child.kill()
        reader.join()
    assert numbers_in(lines) == list(range(sent - reported()))
    assert (reported() > 0) == overflows
