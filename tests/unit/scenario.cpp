#include "tests/unit/scenario.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "policies/load/policy_source.h"
#include "server/webhook/review.h"

namespace ownerguard::test {
namespace {

std::string members(const std::string& text) { return text.empty() ? "" : ',' + text; }

}  // namespace

std::string Object::json() const {
  std::vector<std::string> pairs;
  pairs.reserve(labels.size());
  for (const auto& [key, value] : labels) {
    pairs.push_back(jsonString(key) + ':' + jsonString(value));
  }
  return fmt::format(
      R"({{"apiVersion":"{}","kind":"{}","metadata":{{"name":{},"namespace":"{}","uid":{},"resourceVersion":"{}","labels":{{{}}}{}{}{}}}{}}})",
      apiVersion, kind, jsonString(name), ns, jsonString(uid()), resourceVersion, join(pairs, ","),
      owners.empty() ? "" : R"(,"ownerReferences":)" + toJson(owners),
      terminating ? R"(,"deletionTimestamp":"2026-01-01T00:00:00Z")" : "", members(metadata), members(fields));
}

StoredObject Object::stored() const { return readStoredObject(apiVersion, kind, Document::parse(json()).root()); }

Object Object::ownedBy(Owners references) const {
  Object copy = *this;
  copy.owners = std::move(references);
  return copy;
}

Object Object::with(std::string members) const {
  Object copy = *this;
  copy.fields = std::move(members);
  return copy;
}

Object Object::labelled(const std::string& key, const std::string& value) const {
  Object copy = *this;
  copy.labels[key] = value;
  return copy;
}

Object configMap(std::string name) { return {.name = std::move(name)}; }

Object database(std::string name) {
  return {.apiVersion = "example.com/v1", .kind = "Database", .name = std::move(name), .metadata = R"("generation":3)"};
}

KindAnswer FakeCluster::kind(const KindQuery& query) {
  if (query.kind == "Unserved" || query.version == "v0") {
    return {Presence::absent};
  }
  return {.presence = Presence::present,
          .namespaced = !query.kind.starts_with("Cluster") && query.kind != "Namespace" &&
                        query.kind != "PersistentVolume" && query.kind != "CustomResourceDefinition" &&
                        query.kind != "StorageClass" && !query.kind.starts_with("ValidatingAdmission"),
          .hasStatusSubresource = query.kind != "Note"};
}

std::vector<ObjectAnswer> FakeCluster::find(const std::vector<ObjectQuery>& queries) {
  std::vector<ObjectAnswer> answers;
  for (const ObjectQuery& query : queries) {
    asked.push_back(query);
    const auto found = std::ranges::find_if(objects, [&](const Object& object) {
      return object.asOwner().group() == query.kind.group && lowerCase(object.kind) == lowerCase(query.kind.kind) &&
             object.name == query.name && (object.ns.empty() || object.ns == query.ns);
    });
    if (unreadableKinds.contains(query.kind.kind)) {
      answers.push_back({Presence::unknown, "timed out"});
    } else if (found == objects.end()) {
      answers.push_back({Presence::absent});
    } else {
      StoredObject stored = found->stored();
      stored.content = query.whole ? Document::parse(found->json()) : Document();
      answers.push_back({Presence::present, "", std::make_shared<StoredObject>(stored)});
    }
  }
  return answers;
}

std::vector<std::string> FakeCluster::list(const std::vector<ListQuery>& queries, const ListVisitor& visit) {
  std::vector<std::string> failures;
  for (const ListQuery& query : queries) {
    const bool isUnreadable = unreadableKinds.contains(query.kind.kind);
    for (const Object& object : objects) {
      const Document content = Document::parse(object.json());
      if (!isUnreadable && (object.kind == query.kind.kind || query.kind.kind == "*") &&
          (query.ns.empty() || object.ns == query.ns) && query.selector.selects(content.root()) &&
          !visit(failures.size(), object.stored(), content.root())) {
        break;
      }
    }
    failures.emplace_back(isUnreadable ? "timed out" : "");
  }
  return failures;
}

ObjectAnswer FakeCluster::permissionToDelete(const Write&) { return {mayDelete}; }

std::string Result::summary() const {
  std::vector<std::string> parts;
  parts.reserve(findings.size());
  for (const Finding& finding : findings) {
    parts.push_back(fmt::format("{}:{}", finding.rule, finding.repaired ? "repair" : nameOf(finding.mode)));
  }
  return join(parts, " ");
}

std::string Result::messages() const {
  std::vector<std::string> parts;
  std::ranges::transform(findings, std::back_inserter(parts), &Finding::message);
  return join(parts, "\n");
}

Object Scenario::add(Object object) { return cluster.objects.emplace_back(std::move(object)); }

Result Scenario::create(const Object& object) { return send(nullptr, &object, ""); }

Result Scenario::update(const Object& stored, const Object& object, const std::string& subresource) {
  return send(&stored, &object, subresource);
}

Result Scenario::remove(const Object& stored) { return send(&stored, nullptr, ""); }

Result Scenario::writeStatus(const std::string& stored, const std::string& status) {
  return update(database().with(R"("status":)" + stored), database().with(R"("status":)" + status), "status");
}

std::string Scenario::review(const Object* stored, const Object* object, const std::string& subresource) const {
  const Object& subject = object != nullptr ? *object : *stored;
  const OwnerReference self = subject.asOwner();
  const char* const change = stored == nullptr ? "CREATE" : "UPDATE";
  return fmt::format(
      R"({{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{{"uid":"review-1","operation":"{}",)"
      R"("kind":{{"group":"{}","version":"{}","kind":"{}"}},"resource":{{"resource":"{}s"}},"subResource":"{}",)"
      R"("namespace":"{}","userInfo":{{"username":"{}","groups":["{}"]}},"options":{},"object":{},"oldObject":{}}}}})",
      object == nullptr ? "DELETE" : change, self.group(), self.version(), subject.kind, lowerCase(subject.kind),
      subresource, subject.ns, user, group, options, object != nullptr ? object->json() : "null",
      stored != nullptr ? stored->json() : "null");
}

Result Scenario::send(const Object* stored, const Object* object, const std::string& subresource) {
  const Rulebook rulebook(settings, withPacks(policies));
  const Review parsed = readReview(review(stored, object, subresource));
  Write write = parsed.write.value_or(Write());
  write.history = history;
  const Verdict mutated = judge(rulebook, Phase::mutating, write, cluster);
  write.owners = mutated.repairedOwners.value_or(write.owners);
  Document relabelled;
  if (mutated.restoredLabel && object != nullptr) {
    relabelled = Document::parse(object->labelled(kProtectLabel, *mutated.restoredLabel).json());
    write.object = relabelled.root();
  }
  Result result{mutated.findings, write.owners, mutated.remarks};
  if (!mutated.denied() && versionOrder(write) != VersionOrder::older) {
    const Verdict validated = judge(rulebook, Phase::validating, write, cluster);
    std::ranges::copy(validated.findings, std::back_inserter(result.findings));
    std::ranges::copy(validated.remarks, std::back_inserter(result.remarks));
  }
  return result;
}

std::vector<Policy> withPacks(const std::string& yaml, const std::string& file) {
  return combine({packSource(), fileSource(std::vector<Source>(yaml.empty() ? 0 : 1, {file, yaml}))}).policies;
}

std::string errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

}  // namespace ownerguard::test
