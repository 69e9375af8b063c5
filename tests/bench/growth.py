"""How memory grows with the cluster, and how work and memory grow with a hostile review."""

import json
import time

from testbed.objects import CONFIG_MAP, DATABASE, condition, new, ref
from tests.bench.figures import alternate, heading, ratio, row, spread, verdict
from tests.bench.stage import Review


def rewritten(stage, review, name, change, expect=None):
    body = json.loads(review.file.read_text())
    change(body["request"])
    file = stage.directory / f"{name}.json"
    file.write_text(json.dumps(body, separators=(",", ":")))
    return Review(review.path, file, expect or review.expect)


def memory(stage, reviews):
    heading("Resident memory under load, in MB", "distinct owners", "memory", "target")
    server = {"server": f"http://127.0.0.1:{stage.program('everyone').port}"}
    target = stage.guard("memory", kubeconfig=stage.plane.write_kubeconfig("everyone", {}, server))
    name = "owner-############"
    owners = [ref(new(CONFIG_MAP, "", name), uid=name)]
    review = rewritten(
        stage, reviews["owner change"], "numbered", lambda r: r["object"]["metadata"].update(ownerReferences=owners)
    )
    done, peaks = 0, []
    for total in (10_000, 1_000_000):
        child, samples = target.start_load([review], 16, 1800, done, total - done), []
        while child.poll() is None:
            samples.append(target.megabytes())
            time.sleep(0.05)
        done += target.finish_load(child)["count"]
        assert done == total == target.guard.count("lookups", answer="present")
        peaks.append(max(samples))
        is_met = peaks[-1] < min(32, 1.1 * peaks[0])
        row(
            f"{total:,}",
            spread(samples[len(samples) // 2 :]),
            verdict(f"memory at {total}", is_met, "under 32, and flat"),
        )


def history(stage, reviews):
    """Every review is of another object, which is the most work for the table of hashes."""
    columns = ("with the two rules", "without", "with / without", "target", "memory, MB", "target")
    heading("Status over time: CPU for one review, in µs", *columns)

    def on_a_new_object(request):
        request["dryRun"] = False
        for key in ("object", "oldObject"):
            request[key]["metadata"]["uid"] = request[key]["metadata"]["uid"][:24] + "############"

    review = rewritten(stage, reviews["status write"], "stored", on_a_new_object)
    watching = stage.guard("history")
    blind = stage.guard("no-history", "--mode=status-write-loop=off", "--mode=status-entry-erased=off")
    sides = {n: lambda target=target: target.load([review])["cpu"] for n, target in enumerate((watching, blind))}
    on, off = alternate(9, sides).values()
    memory = watching.megabytes("VmHWM")
    cells = ratio("status history", on, off, at_most=1.15)
    row(
        spread(on, 1e6), spread(off, 1e6), *cells, f"{memory:.1f}", verdict("history's memory", memory < 32, "under 32")
    )


def with_owners(request, count):
    owners = [ref(new(DATABASE, "", f"gone-{n}"), uid=f"uid-{n}", controller=False) for n in range(count)]
    request["object"]["metadata"]["ownerReferences"] = owners


def with_conditions(request, count):
    """Each has a manager of its own, and is changed."""
    entries = [
        {"manager": f"m{n}", "fieldsV1": {"f:status": {"f:conditions": {f'k:{{"type":"C{n}"}}': {"f:status": {}}}}}}
        for n in range(count)
    ]
    for key, status in (("oldObject", "False"), ("object", "True")):
        request[key]["status"]["conditions"] = [condition(f"C{n}", status) for n in range(count)]
        request[key]["metadata"]["managedFields"] = entries
    request["object"]["status"]["conditions"].pop()


def with_fields(request, count):
    for key in ("oldObject", "object"):
        request[key]["status"]["padding"] = {f"key-{n}": {"list": [{"name": key}]} for n in range(count)}


def padding(stage, reviews):
    heading("Padded reviews: CPU in ms", "padding", "1,000", "10,000", "10,000 / 1,000", "target")
    for name, base, pad, expect in [
        ("dead owners", "owner change", with_owners, '"allowed":false'),
        ("conditions and their managers", "status write", with_conditions, '"allowed":true'),
        ("status fields", "status write", with_fields, '"allowed":true'),
    ]:
        padded = {
            n: rewritten(stage, reviews[base], f"{n}", lambda r, n=n, p=pad: p(r, n), expect) for n in (1000, 10_000)
        }
        sides = {n: lambda review=review: stage.ours.load([review], 1, 1)["cpu"] for n, review in padded.items()}
        few, many = alternate(3, sides).values()
        row(name, spread(few, 1e3), spread(many, 1e3), *ratio(name, many, few, at_most=20))

    heading("Peak memory with the limit on bytes in flight used up, in MB", "8 MiB reviews of", "peak")
    for name, filling in [
        ("text", ["x" * 1000] * 4100),
        ("one-digit numbers", [0] * 2_090_000),
        ("empty maps", [{}] * 1_390_000),
    ]:

        def fill(request, filling=filling):
            for key in ("oldObject", "object"):
                request[key]["status"]["padding"] = [*filling, key]

        target = stage.guard(f"peak-{len(filling)}")
        target.load([rewritten(stage, reviews["status write"], "filled", fill)], 4, 5)
        row(name, f"{target.megabytes('VmHWM'):.0f}")
        target.process.stop()
