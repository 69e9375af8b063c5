"""`summary`, on logs as people collect them."""

import json

from commands import failure, report

from testbed.guard import ownerguard


def line(msg, said, rule="owner-missing", mode="warn", **fields):
    write = {"kind": "ConfigMap", "namespace": "shop", "user": "operator"} | fields
    message = f"ownerguard {rule}{said}"
    return json.dumps(
        {"time": "2026-01-01T00:00:00Z", "level": "info", "msg": msg, "rule": rule, "mode": mode, "message": message}
        | write
    )


# As 0.2.0 logged them, with no outcome.
WOULD_DENY = line("finding", " would deny: the owner does not exist")
LOG = [
    WOULD_DENY,
    f"[pod/ownerguard-1/ownerguard] 2026-01-01T00:00:00Z {WOULD_DENY}",
    line("finding", ": the owner does not exist", mode="deny"),
    line("finding", ": a forbidden owner; would have removed it", rule="strip", namespace="legacy"),
    line("repair", ": a forbidden owner; removed it", rule="strip", namespace="legacy"),
    line("finding", ": only a warning, which quotes ownerguard no-controller would deny: x", rule="no-controller"),
    line("finding", ": under an exception", mode="audit", exception="import"),
    'Defaulted container "ownerguard" out of: ownerguard, istio-proxy',
    '{"level":"info","msg":"finding","rule":7,"message":["of another program"]}',
    WOULD_DENY[:40],
    "{" * 2_000_000,
]


def test_it_counts_denials_and_repairs_and_skips_all_else():
    groups = report("summary", stdin="\n".join(LOG), code=0)["groups"]
    counted = ("count", "wouldDeny", "denied", "wouldRepair", "repaired")
    assert [(g["rule"], g["namespace"], g["kind"], g["user"], *(g[key] for key in counted)) for g in groups] == [
        ("owner-missing", "shop", "ConfigMap", "operator", 3, 2, 1, 0, 0),
        ("strip", "legacy", "ConfigMap", "operator", 2, 0, 0, 1, 1),
    ]


def test_the_outcome_is_read_from_its_key_whatever_the_message_says():
    lines = [line("finding", ': owner "a; would have b" is gone', outcome=outcome) for outcome in ("allowed", "denied")]
    [group] = report("summary", stdin="\n".join(lines))["groups"]
    assert (group["count"], group["denied"]) == (1, 1)


def test_files_as_a_windows_shell_saves_them_add_up(tmp_path):
    (tmp_path / "a.log").write_text("\r\n".join(LOG), "utf-16")
    (tmp_path / "b.log").write_bytes(b"caf\xe9\n" + WOULD_DENY.encode())
    assert report("summary", tmp_path / "a.log", tmp_path / "b.log")["groups"][0]["count"] == 4
    assert "absent.log" in failure("summary", tmp_path / "absent.log")


def test_a_writers_name_stays_on_its_line():
    printed = ownerguard("summary", stdin=line("finding", " would deny: x", user="a\n\x1b[2Jb")).stdout
    assert (len(printed.splitlines()), "\x1b" in printed) == (3, False)


def test_a_log_with_gaps_or_nothing_of_ours_does_not_pass_for_clean():
    assert "no line of the input" in ownerguard("summary", stdin="No resources found\n").stderr
    gaps = [line("log lines dropped", "", count="12"), line("lookup unknown", "")]
    assert [entry["what"] for entry in report("summary", stdin="\n".join(gaps))["unchecked"]] == ["1 write", "12 lines"]
