"""Dumps that are read as a stream, and input that must be refused before it fills the memory."""

import contextlib
import itertools
import json
import resource
import subprocess

import pytest
import yaml
from chart import succeeded
from commands import failure, found, report
from dumps import dump, dumped

from testbed.guard import BINARY, ownerguard
from testbed.objects import CONFIG_MAP, ref
from testbed.processes import tool

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\n"
POLICY = "apiVersion: ownerguard.dev/v1\nkind: OwnerPolicy\nmetadata: {name: p}\n"
MANY = [dumped(CONFIG_MAP, "a", f"c{n}", data={"text": "it\\'s " * 20}) for n in range(2000)]
ORPHAN = dumped(CONFIG_MAP, "a", "orphan", [ref(MANY[0], uid="old")])


def capped(*arguments, pieces=(), megabytes=1000):
    """Its error, from a run with limited memory. It is fed up to 1 GB."""
    limit = (megabytes * 10**6,) * 2
    options = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.PIPE,
        "env": {},
        "bufsize": 0,
    }
    with subprocess.Popen(
        [BINARY, *arguments], preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit), **options
    ) as child:
        with contextlib.suppress(BrokenPipeError), child.stdin:
            for piece in itertools.islice(pieces, 1000):
                child.stdin.write(piece.encode())
        error = child.stderr.read().decode()
    return child.returncode, error


def endless(start, repeated):
    return itertools.chain([start], itertools.repeat(repeated * (10**6 // len(repeated))))


def aliased_text(head, key):
    levels = "".join(f"  a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(6))
    return f"{head}{key}:\n  a0: &a0 {'x' * 1500}\n{levels}"


@pytest.mark.parametrize(
    ("pieces", "limit"),
    [
        (lambda: [aliased_text(HEAD, "data")], "aliases expand to more than 16 MiB"),
        (lambda: ["[" * 10**6], "nested more than 200 levels"),
        (lambda: [HEAD + "data: " + "{a: " * 10**6], "nested more than 200 levels"),
        (lambda: [json.dumps(ORPHAN)[:-1].join(['{"items": [', "}, "]) + "[" * 10**6], "nested more than 10016 levels"),
        (lambda: endless(HEAD + "data: ", "x"), "no object ends within 32 MiB"),
        (lambda: endless('{"data": "', "x"), "no object ends within 32 MiB"),
        (lambda: endless('{"data": [', "0,"), "no object ends within 32 MiB"),
        (lambda: endless("", "# a comment\n"), "no object ends within 32 MiB"),
        (lambda: endless(HEAD + "data:\n", "- 0\n"), "an object has more than 1000000 keys and values"),
        (lambda: endless("", '{"apiVersion":"v1","kind":"A","metadata":{"name":"a"}}'), "at most 500000 objects"),
        (lambda: endless('{"items": [', json.dumps({"data": "x" * 10**5}) + ","), "256 MiB of items have no kind"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_manifest_beyond_a_limit_is_refused_with_it(pieces, limit):
    code, error = capped("check", "-", pieces=pieces())
    assert (code, error.startswith("ownerguard: <stdin>:"), limit in error) == (2, True, True), error


@pytest.mark.parametrize(
    ("pieces", "limit"),
    [
        (lambda: [aliased_text(POLICY, "spec")], "aliases expand to more than 16 MiB"),
        (lambda: ["[" * 10**6], "nested more than 200 levels"),
        (lambda: ["[" + "0," * 10**6], "more than 500000 brackets and commas"),
        (lambda: endless("", "# a comment\n"), "larger than 16 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("flag", ["--policies=-", "--config=-"])
def test_a_policy_or_settings_file_beyond_a_limit_is_refused_with_it(flag, pieces, limit):
    code, error = capped("explain", flag, pieces=pieces())
    assert (code, error.startswith("ownerguard: <stdin>:"), limit in error) == (2, True, True), error


def test_a_dump_takes_less_memory_than_its_text():
    item = yaml.safe_dump([dumped(CONFIG_MAP, "a", "NAME", data={"text": "x" * 10**6})])
    pieces = itertools.chain(["items:\n"], (item.replace("NAME", f"c{n}") for n in range(250)), ["kind: List\n"])
    assert capped("audit", "-f", "-", pieces=pieces, megabytes=200) == (0, "")


def untyped(obj):
    return {key: value for key, value in obj.items() if key not in ("apiVersion", "kind")}


@pytest.mark.parametrize("order", list(itertools.permutations(["apiVersion", "kind", "items"])), ids="-".join)
def test_a_typed_list_is_read_in_any_order_of_keys_and_its_items_keep_their_lines(order):
    whole = {"apiVersion": "v1", "kind": "ConfigMapList", "items": [MANY[1], *map(untyped, [MANY[0], ORPHAN])]}
    text = yaml.safe_dump({key: whole[key] for key in order}, sort_keys=False)
    [finding] = report("audit", "-f", "-", stdin=text)["findings"]
    assert (finding["kind"], finding["name"]) == ("ConfigMap", "orphan")
    assert text.splitlines()[finding["line"] - 1 :][:2] == ["- metadata:", "    name: orphan"]
    error = failure("audit", "-f", "-", stdin=text.replace("name: orphan", "name: 7"))
    assert f":{finding['line'] + 1}: items[2].metadata.name: must be a string" in error


def test_lists_within_lists_and_lists_with_anchors_are_read_too():
    inner = {"items": [MANY[0], ORPHAN], "kind": "List"}
    for text in (
        json.dumps([inner, inner]),
        yaml.safe_dump([inner, inner]),
        yaml.safe_dump({"items": [inner], "kind": "List"}),
        yaml.safe_dump({"copy": inner["items"], "items": inner["items"]}),
    ):
        assert found(report("audit", "-f", "-", stdin=text)) == [("orphan", "owner-missing", "deny")]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [(b"\thunter2: x", "not valid YAML"), (b"  a: \x1b", "control")],
)
def test_a_mistake_far_into_a_dump_has_its_line_and_shows_no_data(tmp_path, mistake, cause):
    text = yaml.dump({"items": MANY}, Dumper=yaml.CSafeDumper).encode()
    (tmp_path / "dump.yaml").write_bytes(text + mistake + b"\n" + text[len("items:\n") :])
    error = failure("audit", "-f", tmp_path / "dump.yaml")
    assert f"dump.yaml:{len(text.splitlines()) + 1}: " in error and cause in error and "hunter2" not in error


AWKWARD = [
    r'''"it\'s \\\' \\' \_ \N \e \x41 \u00e9"''',
    r"[it\'s, 'ends in \', 'it''s']",
    "|+\n  kept \\'\n\n",
    ">-\n  folded\n  text\n\n   more",
    "[~, null, Null, '', yes, No, 0x1F, 010, 1_000, 1e3, 1.0, 1.5, -.5, 2026-01-01, 12:30, =]",
    "{url: http://example.com:80/a, image: a:b, empty: , bare}",
    "[!!str 7, !!int '7', !!str , &a {b: c}, *a, {<<: *a, d: e}]",
    "plain\n  on two lines # and a comment",
    "\n  ? explicit\n  : value",
    '"' + "\\'x" * 50_000 + '"',
]


@pytest.mark.parametrize("value", AWKWARD, ids=range(len(AWKWARD)))
def test_yaml_is_read_as_kubectl_reads_it(tmp_path, value):
    file, converted = tmp_path / "in.yaml", tmp_path / "kubectl.json"
    file.write_text(
        f"apiVersion: example.com/v1\nkind: Note\nmetadata: {{name: note, labels: {{a: b}}}}\nspec: {value}\n"
    )
    command = [tool("kubectl"), "label", "--local", "--overwrite", "-f", file, "a=b", "-o", "json"]
    converted.write_text(
        succeeded(subprocess.run(command, capture_output=True, text=True, env={"HOME": str(tmp_path)}))
    )
    assert "Checked 0 objects" in succeeded(ownerguard("check", file, "--base", converted)), converted.read_text()[:999]


def test_the_tree_of_a_long_chain_grows_only_with_its_length(tmp_path):
    chain = [dumped(CONFIG_MAP, "a", "c0")]
    for number in range(1, 10_000):
        chain.append(dumped(CONFIG_MAP, "a", f"c{number}", [ref(chain[-1])]))
    tree = succeeded(ownerguard("impact", "cm/c0", "-n", "a", "-f", dump(tmp_path / "chain.json", chain)))
    assert len(tree) < 120 * len(chain)
    assert "└── ConfigMap a/c16\n" in tree and "└── (level 9999) ConfigMap a/c9999\n" in tree
