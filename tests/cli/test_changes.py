"""`check --base`, and the formats for pull requests and reports."""

import json
import re
import subprocess
from urllib.parse import unquote

import pytest
import yaml
from commands import failure, found, report
from dumps import bound_claim, dump, dumped, with_uid
from policy_files import exception, kind_of, policy, rule, saved

from testbed.guard import BINARY, ownerguard
from testbed.objects import CLUSTER_ROLE, CONFIG_MAP, DATABASE, NAMESPACE, bind, new, protect, ref, volume

STAYS = new(CONFIG_MAP, "default", "stays")


def stored_volume(ns, name, owners=None, labels=None, reclaim_policy="Delete"):
    claim = bound_claim(ns, name, owners, labels)
    return [with_uid(bind(claim, reclaim_policy)), claim]


@pytest.fixture
def change(tmp_path):
    """The arguments of a check from one set of manifests to another."""

    def arguments(base, head, cluster):
        files = (saved(tmp_path / "head.yaml", *head), "--base", saved(tmp_path / "base.yaml", *base))
        return ("check", *files, "--inventory", dump(tmp_path / "dump.json", cluster))

    return arguments


def losses(result):
    return {p["name"]: {v["name"]: v["dataLost"] for v in p["volumes"]} for p in result["pruned"]}


def test_a_pruned_namespace_is_told_with_its_volumes(change):
    cluster = [dumped(NAMESPACE, "", "shop"), *stored_volume("shop", "data"), *stored_volume("other", "elsewhere")]
    cluster += stored_volume("shop", "kept", reclaim_policy="Retain")
    arguments = change([STAYS, new(NAMESPACE, "", "shop")], [STAYS], cluster)
    result = report(*arguments, code=0)
    assert losses(result) == {"shop": {"data": True, "kept": False}}
    assert found(result) == [("shop", "delete-loses-data", "warn")]
    assert "shop/data (volume shop-data, DATA LOST), shop/kept (volume shop-kept, retained)" in (
        ownerguard(*arguments).stdout.replace(" and shop", ", shop")
    )
    assert ownerguard(*arguments, "--mode=delete-loses-data=deny").returncode == 1


def test_a_label_that_only_the_cluster_has_protects(change):
    database = dumped(DATABASE, "shop", "orders")
    cluster = [database, *stored_volume("shop", "data", [ref(database)], protect())]
    result = report(*change([new(DATABASE, "shop", "orders")], [], cluster), code=1)
    assert ("orders", "protected", "deny") in found(result)


def test_a_claim_goes_only_when_all_its_owners_are_pruned(change):
    owners = [dumped(DATABASE, "shop", name) for name in ("one", "two")]
    cluster = [*owners, *stored_volume("shop", "data", [ref(owner, controller=False) for owner in owners])]
    base = [new(DATABASE, "shop", name) for name in ("one", "two")]
    assert losses(report(*change(base, base[1:], cluster))) == {"one": {}}
    assert losses(report(*change(base, [STAYS], cluster))) == {"one": {}, "two": {"data": True}}


def test_what_differs_is_an_update_and_what_moved_or_stayed_is_nothing(change, tmp_path):
    faulty = new(CONFIG_MAP, "shop", "faulty", [ref(new(CONFIG_MAP, "shop", "gone"))])
    edited = new(CONFIG_MAP, "shop", "edited")
    head = [edited | {"metadata": faulty["metadata"] | {"name": "edited"}}, STAYS, faulty]
    result = report(*change([faulty, STAYS, edited], head, []))
    assert (found(result), result["pruned"]) == ([("edited", "owner-missing", "deny")], [])
    assert "absent.yaml" in failure("check", tmp_path / "head.yaml", "--base", tmp_path / "absent.yaml")


def test_with_no_inventory_the_claims_in_the_base_are_at_risk(tmp_path):
    base = saved(tmp_path / "base.yaml", new(NAMESPACE, "", "shop"), stored_volume("shop", "data")[1], STAYS)
    result = report("check", saved(tmp_path / "head.yaml", STAYS), "--base", base)
    assert losses(result)["shop"] == {"data": None}


DENY = "--mode=delete-loses-data=deny"


@pytest.mark.parametrize(("reclaim_policy", "code"), [("Delete", 1), ("Retain", 0)])
def test_a_pruned_claim_fails_the_check_exactly_where_its_data_is_lost(change, reclaim_policy, code):
    cluster = stored_volume("shop", "data", reclaim_policy=reclaim_policy)
    result = report(*change([STAYS, volume("shop", "data")], [STAYS], cluster), DENY, code=code)
    assert losses(result) == {"data": {"data": bool(code)}}


def test_a_manifest_with_no_namespace_is_judged_where_it_is_stored(change):
    cluster, claim = [*stored_volume("shop", "data"), *stored_volume("other", "data")], volume("", "data")

    def lost(base, head, *flags):
        result = report(*change(base, [STAYS, *head], cluster), DENY, *flags)
        return [finding["namespace"] for finding in result["findings"]]

    assert lost([claim], []) == ["other", "shop"]
    assert "Say which with -n" in ownerguard(*change([claim], [STAYS], cluster)).stdout
    assert lost([claim], [], "-n", "shop") == ["shop"]
    assert lost([claim], [claim]) == []
    assert lost([claim, volume("other", "data")], [volume("other", "data"), volume("shop", "data")]) == []


ARGO, FLUX = {"argocd.argoproj.io/sync-options": "Prune=false"}, {"kustomize.toolkit.fluxcd.io/prune": "disabled"}
HELM, BY_HELM = {"helm.sh/resource-policy": "keep"}, {"meta.helm.sh/release-name": "db"}
BY_ARGO = {"argocd.argoproj.io/tracking-id": "shop:/PersistentVolumeClaim:shop/data"}


@pytest.mark.parametrize(
    ("mark", "applied_by", "is_kept"),
    [
        (ARGO, {}, True),
        (ARGO, BY_ARGO | BY_HELM, True),
        (FLUX, {}, True),
        (HELM, BY_HELM, True),
        (FLUX, BY_HELM, False),
        (HELM, BY_ARGO, False),
        ({"argocd.argoproj.io/sync-options": "Delete=false"}, BY_ARGO, False),
    ],
)
def test_a_keep_mark_counts_for_the_tool_that_reads_it(change, mark, applied_by, is_kept):
    cluster, claim = [dumped(NAMESPACE, "", "shop"), *stored_volume("shop", "data")], volume("shop", "data")
    claim["metadata"]["annotations"], cluster[2]["metadata"]["annotations"] = mark, applied_by
    result = report(*change([STAYS, claim], [STAYS], cluster), DENY, code=0 if is_kept else 1)
    assert losses(result) == ({} if is_kept else {"data": {"data": True}})
    assert losses(report(*change([claim, new(NAMESPACE, "", "shop")], [STAYS], cluster)))["shop"] == {"data": True}


def stateful_set(**spec):
    spec |= {"volumeClaimTemplates": [{"metadata": {"name": "data"}}]}
    spec |= {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}
    return new(("apps/v1", "StatefulSet"), "shop", "db", spec=spec)


def test_a_change_that_sets_off_a_deletion_is_judged_as_that(change, tmp_path):
    disk, claim = stored_volume("shop", "data-db-1", labels=protect())
    result = report(*change([stateful_set(replicas=2)], [stateful_set(replicas=1)], [disk, claim]), code=1)
    assert found(result) == [("db", "protected", "deny")]

    # Applying it leaves the replicas to the autoscaler, and the claim's UID to the volume controller.
    manifests = [stateful_set(), bind(claim)]
    disk["spec"]["claimRef"]["uid"] = claim["metadata"]["uid"]
    stored = saved(tmp_path / "stored.yaml", with_uid(stateful_set(replicas=2)), disk, claim)
    assert found(report("check", saved(tmp_path / "new.yaml", *manifests), "--old", stored)) == []
    manifests[1]["spec"]["claimRef"]["uid"] = "old"
    result = report("check", saved(tmp_path / "new.yaml", *manifests), "--old", stored)
    assert found(result) == [("shop-data-db-1", "protected", "deny")]


def test_each_sarif_result_is_among_the_new_manifests_and_each_rule_has_help(tmp_path):
    (tmp_path / "old dir").mkdir()
    base = tmp_path / "old dir" / "a#b.yaml"
    base.write_text(yaml.safe_dump_all([STAYS, new(NAMESPACE, "", "shop")]))
    saved(tmp_path / "head.yaml", STAYS, new(CONFIG_MAP, "default", "c", [ref(new(CONFIG_MAP, "", "gone"))]))
    dump(tmp_path / "dump.json", [dumped(NAMESPACE, "", "shop"), *stored_volume("shop", "data")])
    command = [BINARY, "check", "./head.yaml", "--base", base.parent, "--inventory=dump.json", "-o", "sarif"]
    printed = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)
    [run] = json.loads(printed.stdout)["runs"]
    places = {}
    for result in run["results"]:
        [place] = [location["physicalLocation"] for location in result["locations"]]
        places[result["ruleId"]] = (result["level"], place["artifactLocation"]["uri"], place["region"]["startLine"])
    assert places["delete-loses-data"] == ("warning", "head.yaml", 1)
    [was_at] = [location["physicalLocation"] for location in run["results"][-1]["relatedLocations"]]
    assert (was_at["artifactLocation"]["uri"], was_at["region"]["startLine"]) == ("old%20dir/a%23b.yaml", 7)
    for entry in run["tool"]["driver"]["rules"]:
        assert f"ownerguard explain {entry['id']}" in entry["help"]["text"] and entry["fullDescription"]["text"]
    assert places["owner-missing"][:2] == ("error", "head.yaml")
    assert all((tmp_path / unquote(uri)).exists() for _, uri, _ in places.values())
    assert {entry["id"] for entry in run["tool"]["driver"]["rules"]} == set(places)
    assert "volume shop-data, DATA LOST" in run["results"][-1]["message"]["text"]
    assert printed.returncode == 1


def test_names_and_messages_stay_text(tmp_path):
    markup = "[a](https://example.com) {0} ``` @everyone <img src=x> |\n# title"
    owner = dumped(NAMESPACE, "", "t")
    tell = policy("tell", rule(CLUSTER_ROLE, forbid=[kind_of(NAMESPACE)], message="{metadata.annotations.note}"))
    role = new(CLUSTER_ROLE, "", "`[b](c)`", [ref(owner)])
    role["metadata"]["annotations"] = {"note": markup}
    arguments = ("check", saved(tmp_path / "in.yaml", owner, role), "--policies", saved(tmp_path / "p.yaml", tell))

    [result] = json.loads(ownerguard(*arguments, "-o", "sarif").stdout)["runs"][0]["results"]
    assert "{{0}}" in result["message"]["text"] and "](" not in result["message"]["text"]

    comment = ownerguard(*arguments, "-o", "markdown").stdout
    assert "@everyone" in comment and "`[b](c)`" in comment
    outside_code = re.sub(r"(?<!`)(`+) .*? \1(?!`)", "", comment)
    assert outside_code.split("\n", 1)[1].split() == ["-", "**deny**"]


def orphans(ns, count, name="orphan"):
    dead = ref(new(CONFIG_MAP, ns, "gone"))
    return [dumped(CONFIG_MAP, ns, f"{name}-{number}", [dead]) for number in range(count)]


def test_a_long_comment_is_cut_and_says_so(tmp_path):
    comment = ownerguard("audit", "-f", dump(tmp_path / "dump.json", orphans("shop", 900)), "-o", "markdown").stdout
    assert len(comment) < 65_536
    assert comment.count("**deny**") + int(re.search(r"And (\d+) more", comment)[1]) == 900


def test_sarif_keeps_the_worst_results_that_code_scanning_takes(tmp_path):
    gone = new(CONFIG_MAP, "shop", "gone")
    mild = dumped(CONFIG_MAP, "shop", "mild", [ref(gone, apiVersion="v0")])
    file = dump(tmp_path / "dump.json", [mild, *orphans("shop", 25_001)])
    [run] = json.loads(ownerguard("audit", "-f", file, "-o", "sarif").stdout)["runs"]
    assert [result["level"] for result in run["results"]] == ["error"] * 25_000
    assert "2 of 25002 results" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


def test_a_policy_report_is_bounded_and_has_the_true_totals(tmp_path):
    objects = [*orphans("many", 1200), *orphans("long", 1000, "n" * 240), *orphans("legacy", 2)]
    allowed = saved(tmp_path / "e.yaml", exception("import", "owner-missing", namespaces=["legacy"]))
    printed = ownerguard("audit", "-f", dump(tmp_path / "d.json", objects), "--policies", allowed, "-o", "policyreport")
    reports = {r["metadata"].get("namespace"): r for r in yaml.load_all(printed.stdout, yaml.CSafeLoader)}
    assert {ns: (r["summary"]["fail"], r["summary"]["skip"]) for ns, r in reports.items()} == {
        None: (0, 0),
        "many": (1200, 0),
        "long": (1000, 0),
        "legacy": (0, 2),
    }
    assert len(reports["many"]["results"]) == 1000
    assert reports["many"]["metadata"]["annotations"] == {"ownerguard.dev/omitted-results": "200"}
    assert all(len(json.dumps(r, separators=",:")) < 800_000 for r in reports.values())


def test_a_format_that_cannot_work_says_why(tmp_path):
    file = dump(tmp_path / "dump.json", orphans("shop", 1))
    assert "give -f" in failure("audit", "-o", "sarif")
    assert "--fix" in failure("audit", "-f", file, "--fix", "-o", "markdown")
    assert "--publish" in failure("audit", "-f", file, "--publish")
