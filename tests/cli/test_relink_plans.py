"""What `relink` plans, from a backup and a dump."""

import copy

import pytest
from commands import failure, report
from dumps import dump, dumped, with_uid
from policy_files import kind_of, policy, rule, saved

from testbed.objects import CONFIG_MAP, DATABASE, NOTE, SECRET, new, ref

OWNER, NOTES = dumped(DATABASE, "shop", "orders"), dumped(NOTE, "shop", "notes")
KEY = dumped(SECRET, "shop", "key", [ref(OWNER, blockOwnerDeletion=True)])


def restored(obj, **metadata):
    obj = with_uid(copy.deepcopy(obj), "new")
    obj["metadata"].pop("ownerReferences", None)
    obj["metadata"] |= metadata
    return obj


@pytest.fixture
def plan(tmp_path):
    def run(backup, live, *flags):
        files = ["--from", dump(tmp_path / "backup.json", backup), "-f", dump(tmp_path / "live.json", live)]
        result = report("relink", *files, *flags, code=0)
        return {fix["name"]: fix["ownerReferences"] for fix in result["fixes"]}, " ".join(
            skipped["reason"] for skipped in result["skipped"]
        )

    return run


@pytest.mark.parametrize("references", [[], [ref(OWNER)]])
def test_an_object_with_no_live_owner_gets_its_references_with_their_flags(plan, references):
    live = [restored(OWNER), restored(KEY, ownerReferences=references)]
    assert plan([OWNER, KEY], live) == ({"key": [ref(restored(OWNER), blockOwnerDeletion=True)]}, "")
    assert plan([OWNER, KEY], live, "-n", "other") == ({}, "")


def test_what_was_not_restored_or_has_a_live_owner_is_left_alone(plan):
    assert plan([OWNER, KEY], [restored(OWNER), restored(KEY, uid=KEY["metadata"]["uid"])]) == ({}, "")
    assert plan([OWNER, KEY], [restored(OWNER), NOTES, restored(KEY, ownerReferences=[ref(NOTES)])]) == ({}, "")


GOING = {"deletionTimestamp": "2026-01-01T00:00:00Z"}


@pytest.mark.parametrize(
    ("others", "reason"),
    [
        ([dumped(DATABASE, "shop", "other")], "does not exist"),
        ([dumped(DATABASE, "elsewhere", "orders")], "does not exist"),
        ([], "could not be read"),
        ([restored(OWNER, **GOING)], "is being deleted"),
        ([restored(OWNER, ownerReferences=[ref(NOTES)]), restored(NOTES)], "or is about to be"),
        ([restored(OWNER, ownerReferences=[ref(restored(NOTES))]), restored(NOTES, **GOING)], "or is about to be"),
        ([restored(OWNER, ownerReferences=[ref(restored(KEY))])], "depends on it"),
    ],
)
def test_no_reference_is_made_that_would_get_the_object_deleted(plan, others, reason):
    fixes, reasons = plan([OWNER, KEY], [*others, restored(KEY)])
    assert (fixes, reason in reasons) == ({}, True), reasons


def test_a_reference_that_was_dead_in_the_backup_is_not_revived(plan):
    fixes, reasons = plan([with_uid(copy.deepcopy(OWNER), "later"), KEY], [restored(OWNER), restored(KEY)])
    assert (fixes, "already dead" in reasons) == ({}, True)


def test_a_cycle_in_the_backup_is_not_closed_again(plan):
    first, second = dumped(CONFIG_MAP, "shop", "a"), dumped(CONFIG_MAP, "shop", "b")
    first["metadata"]["ownerReferences"], second["metadata"]["ownerReferences"] = [ref(second)], [ref(first)]
    assert list(plan([first, second], [restored(first), restored(second)])[0]) == ["a"]


def test_it_obeys_forbid_and_a_mark_to_keep(plan, tmp_path):
    shared = dumped(SECRET, "shop", "key", [ref(OWNER), ref(NOTES, controller=False)])
    file = saved(tmp_path / "p.yaml", policy("p", rule(SECRET, forbid=[kind_of(DATABASE)])))
    owners = [restored(OWNER), restored(NOTES)]
    fixes, _ = plan([shared], [*owners, restored(shared)], "--policies", file)
    assert fixes == {"key": [ref(restored(NOTES), controller=False)]}
    assert plan([shared], [*owners, restored(shared, annotations={"helm.sh/resource-policy": "keep"})])[0] == {}


def test_a_backup_that_cannot_be_used_is_named(tmp_path):
    live = dump(tmp_path / "live.json", [new(SECRET, "shop", "key")])
    assert "unpack it" in failure("relink", "--from", tmp_path / "nightly.tar.gz", "-f", live)
    (tmp_path / "empty").mkdir()
    assert "holds no Kubernetes object" in failure("relink", "--from", tmp_path / "empty", "-f", live)
    assert "excludes" in failure("relink", "--from", live, "-f", live, "--yes")
