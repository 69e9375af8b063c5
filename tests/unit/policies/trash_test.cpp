#include <doctest/doctest.h>
#include <fmt/format.h>

#include "base/time.h"
#include "policies/trash/step.h"
#include "server/trash/agenda.h"
#include "tests/unit/scenario.h"

namespace ownerguard::test {
namespace {

using Action = TrashStep::Action;

constexpr std::int64_t kHour = 3600;
constexpr std::int64_t kCreated = 1'800'000'000;

std::string keepFor(const std::string& text) {
  return fmt::format(R"("annotations":{{"{}":"{}"}})", kKeepForAnnotation, text);
}

// One volume, whose steps are applied as the API server would.
struct Life {
  FakeCluster cluster{};
  Object claim = Object{.kind = "PersistentVolumeClaim", .name = "data"}.with(R"("spec":{"volumeName":"pv"})");
  Json volume{{"metadata", {{"name", "pv"}, {"uid", "uid-pv"}, {"creationTimestamp", formatTimestamp(kCreated)}}},
              {"spec",
               {{"persistentVolumeReclaimPolicy", "Delete"},
                {"storageClassName", "fast"},
                {"claimRef", {{"namespace", "db"}, {"name", "data"}, {"uid", claim.uid()}}}}},
              {"status", {{"phase", "Bound"}}}};
  std::int64_t now = kCreated + (10 * kHour);

  Heard deletedBy(const std::string& user, Value home = {}) const {
    return {TrashRecord::ofDelete(Document::parse(claim.json()).root(), home, user, now)};
  }

  TrashStep take(const Heard& heard = {}) {
    Evidence evidence(cluster);
    const Document stored = documentOf(volume);
    TrashStep step = nextStep(TrashVolume(stored.root()), heard, {}, now, evidence);
    if (!step.patch.is_null()) {
      volume.merge_patch(step.patch);
    }
    if (policy() == "Retain") {
      volume["status"]["phase"] = "Released";
    }
    return step;
  }

  std::string policy() const { return volume["spec"]["persistentVolumeReclaimPolicy"]; }
  TrashRecord record() const {
    return TrashRecord::parse(volume["metadata"]["annotations"][kTrashRecordAnnotation].get<std::string>());
  }

  // In whole hours.
  std::int64_t keptFor(const Heard& heard) {
    return take(heard).action == Action::letGo ? 0 : (record().expiresAt.value_or(0) - now) / kHour;
  }
};

TEST_CASE("a volume is kept for as long as it had existed, within bounds") {
  for (const auto& [age, kept] : {std::pair{0, 1}, {10, 10}, {72, 72}, {5000, 72}}) {
    Life life;
    life.now = kCreated + (age * kHour);
    CHECK(life.keptFor(life.deletedBy("admin")) == kept);
  }
}

TEST_CASE("the claim's annotation comes before the Namespace's, and that before the StorageClass's") {
  const auto keptFor = [](const std::string& onClaim, const std::string& onNamespace, const std::string& onClass) {
    Life life;
    const auto metadata = [](const std::string& text) { return text.empty() ? "" : keepFor(text); };
    life.claim.metadata = metadata(onClaim);
    life.cluster.objects = {{.kind = "Namespace", .name = "db", .ns = "", .metadata = metadata(onNamespace)},
                            {.apiVersion = "storage.k8s.io/v1",
                             .kind = "StorageClass",
                             .name = "fast",
                             .ns = "",
                             .metadata = metadata(onClass)}};
    return life.keptFor(life.deletedBy("admin"));
  };
  CHECK(keptFor("2h", "3h", "4h") == 2);
  CHECK(keptFor("", "3h", "4h") == 3);
  CHECK(keptFor("", "", "4h") == 4);
  CHECK(keptFor("0", "3h", "") == 0);
  CHECK(keptFor("", "9000h", "") == 720);
  CHECK(keptFor("", "", "9000h") == 9000);
  for (const char* const bad : {"7d", "-1h", "1", "infh", "99999999999999999999h", " 1h"}) {
    CHECK(keptFor(bad, "0", "0") == 10);
  }
}

TEST_CASE("a Namespace that has gone counts as it was, and one that is still there as it is") {
  const Object home{.kind = "Namespace", .name = "db", .ns = ""};
  Object annotated = home;
  annotated.metadata = keepFor("0");
  const Document before = Document::parse(annotated.json());
  Life gone;
  CHECK(gone.keptFor(gone.deletedBy("admin", before.root())) == 0);
  Life changed;
  changed.cluster.objects = {home};
  CHECK(changed.keptFor(changed.deletedBy("admin", before.root())) == 10);
}

TEST_CASE("only an ephemeral volume's claim goes at once with its Pod") {
  const auto isScratch = [](const std::string& pod, const std::string& name) {
    const Object claim{
        .kind = "PersistentVolumeClaim", .name = name, .owners = {Object{.kind = "Pod", .name = pod}.asController()}};
    return isEphemeral(Document::parse(claim.json()).root());
  };
  CHECK(isScratch("job", "job-cache"));
  CHECK_FALSE(isScratch("db-0", "data-db-0"));
  CHECK_FALSE(isScratch("db-0", "db-0-db-0"));
  CHECK_FALSE(isScratch("job", "jobs"));
}

TEST_CASE("a local volume goes at once only where its claim was seen to ask for nothing") {
  for (const bool isSeen : {true, false}) {
    Life life;
    life.volume["spec"]["local"] = {{"path", "/a"}};
    CHECK(life.keptFor(isSeen ? life.deletedBy("admin") : Heard{.isUnclaimed = true}) == (isSeen ? 0 : 72));
  }
}

TEST_CASE("a volume is noted while its claim terminates, kept once that has gone, and let go on time") {
  Life life;
  life.volume["spec"]["persistentVolumeReclaimPolicy"] = "Recycle";
  const Heard heard = life.deletedBy("admin");
  life.cluster.objects = {life.claim};
  life.now += 5;
  CHECK(life.take(heard).action == Action::await);
  life.cluster.objects[0].terminating = true;
  CHECK(life.take(heard).action == Action::note);
  CHECK(life.policy() == "Recycle");

  life.cluster.objects.clear();
  life.now += 100 * kHour;
  CHECK(life.keptFor({}) == 72);
  CHECK(life.record().deletedBy == "admin");
  life.now += 72 * kHour;
  CHECK(life.take().action == Action::none);
  life.now += 1;
  life.cluster.unreadableKinds = {"PersistentVolumeClaim"};
  CHECK(life.take().action == Action::retry);
  life.cluster.unreadableKinds.clear();
  CHECK(life.take().action == Action::letGo);
  CHECK(life.policy() == "Recycle");
  CHECK(life.take(heard).action == Action::none);
}

TEST_CASE("replicas that have heard different things leave one whole record, in any order") {
  const std::string collector = "system:serviceaccount:kube-system:generic-garbage-collector";
  std::vector<int> order{0, 1, 2};
  do {
    Life life;
    const std::vector<Heard> replicas{life.deletedBy(collector),
                                      {.isUnclaimed = true},
                                      {.cause = Heard::Cause{life.claim.uid(), "admin", "Database/orders"}}};
    for (const int replica : order) {
      life.take(replicas.at(replica));
    }
    // One that came too early tries again.
    life.take(replicas.back());
    CHECK(life.record().isDeleteSeen);
    CHECK(life.record().deletedBy == "admin");
    CHECK(life.record().expiresAt == life.now + (10 * kHour) + 1);
  } while (std::ranges::next_permutation(order).found);
}

TEST_CASE("a DELETE that is heard of long after the claim went shortens nothing") {
  Life life;
  CHECK(life.take().action == Action::await);
  CHECK(life.keptFor({.isUnclaimed = true}) == 72);
  life.now += kHour;
  life.claim.metadata = keepFor("0");
  CHECK(life.keptFor(life.deletedBy("admin")) == 71);
}

TEST_CASE("the time starts when the last claim that asks for the volume has gone") {
  Life life;
  life.take(life.deletedBy("admin"));
  life.cluster.objects = {Object{.kind = "PersistentVolumeClaim", .name = "by-hand"}.with(life.claim.fields)};
  life.now += 1000 * kHour;
  CHECK(life.take().action == Action::amend);
  CHECK(life.take().action == Action::none);
  life.cluster.objects.clear();
  CHECK(life.keptFor({}) == 72);
}

TEST_CASE("a record that was copied with its volume never expires") {
  Life life;
  life.take(life.deletedBy("admin"));
  life.volume["metadata"]["uid"] = "another";
  life.now += 1000 * kHour;
  CHECK(life.take().action == Action::report);
  CHECK(life.policy() == "Retain");
}

TEST_CASE("a record leaves out the longest annotations to fit on its volume") {
  Life life;
  life.claim.labels = {{"app", "db"}};
  life.claim.metadata = fmt::format(R"("annotations":{{"serial":"7","long":"{}"}})", std::string(150'000, 'x'));
  life.volume["metadata"]["annotations"]["own"] = std::string(100'000, 'x');
  life.take(life.deletedBy("admin"));
  const TrashRecord record = life.record();
  CHECK(record.claim.root()["metadata"]["annotations"].json() == R"({"serial":"7"})");
  CHECK(record.claim.root()["metadata"]["labels"].json() == R"({"app":"db"})");
}

TEST_CASE("the agenda joins what is heard of one volume, and is of bounded size") {
  const Instant now = Clock::now();
  Agenda agenda;
  agenda.add({.volume = "a", .due = now, .deletion = "first", .refusedAt = now});
  const Agenda::Item taken = agenda.takeDue(now).value_or(Agenda::Item());
  agenda.add({.volume = "a", .due = now + std::chrono::seconds(1), .deletion = "second"});
  agenda.putBack(taken);
  CHECK(agenda.waitingAtGate() == 1);
  CHECK(agenda.takeDue(now).value_or(Agenda::Item()).deletion == "second");

  for (int number = 0; number < 100; ++number) {
    agenda.add({.volume = std::to_string(number), .due = now, .deletion = std::string(1 << 20, 'x'), .refusedAt = now});
  }
  CHECK(agenda.waitingAtGate() == 31);
}

}  // namespace

}  // namespace ownerguard::test
