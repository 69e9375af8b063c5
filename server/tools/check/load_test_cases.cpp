#include <algorithm>

#include "base/text.h"
#include "policies/load/settings.h"
#include "server/tools/check/test_case.h"

namespace ownerguard {
namespace {

std::vector<Manifest> readInventory(const Field& field) {
  std::vector<Manifest> manifests;
  std::ranges::transform(field.items(), std::back_inserter(manifests), readManifest);
  return manifests;
}

Submission readSubmission(const Field& field) {
  Submission submission;
  if (field["stored"].isSet()) {
    field.oneOf({"stored", "object", "oldObject", "subresource", "user", "options"});
    return {readManifest(field["stored"])};
  }
  if (field["oldObject"].isSet()) {
    submission.old = readManifest(field["oldObject"]);
  }
  if (field["object"].isSet() || !submission.old) {
    submission.object = readManifest(field.required("object"));
  }
  if (field["subresource"].isSet()) {
    field["subresource"].choice({"status"});
    field.required("object");
    field.required("oldObject");
    submission.subresource = "status";
  }
  field["user"].allowKeys({"name", "groups"});
  submission.user = {field["user"]["name"].textOr(""), field["user"]["groups"].patterns()};
  field["options"].allowKeys({"fieldManager", "propagationPolicy", "orphanDependents"});
  submission.options = toDocument(field["options"]);
  return submission;
}

int readTurns(const Field& field) {
  constexpr int kMaxTurns = 1000;
  if (!field["turns"].isSet()) {
    return 1;
  }
  field.required("object");
  field.required("oldObject");
  const std::int64_t turns = parseInteger(field["turns"].text()).value_or(0);
  if (turns < 1 || turns > kMaxTurns) {
    field["turns"].fail("expected a number from 1 to " + std::to_string(kMaxTurns));
  }
  return static_cast<int>(turns);
}

OwnerReference readExpectedOwner(const Field& field) {
  field.allowKeys({"apiVersion", "kind", "name", "uid", "controller", "blockOwnerDeletion"});
  const auto flag = [&](const char* key) {
    return field[key].isSet() ? std::optional(field[key].boolean()) : std::nullopt;
  };
  return {field["apiVersion"].textOr(""),
          field.required("kind").text(),
          field.required("name").text(),
          field["uid"].textOr(""),
          flag("controller"),
          flag("blockOwnerDeletion")};
}

void readExpectations(const Field& field, TestCase& test) {
  field.allowKeys({"findings", "owners"});
  for (const Field& finding : field.required("findings").items()) {
    finding.allowKeys({"rule", "mode", "message"});
    finding.required("mode").choice({"audit", "warn", "deny", "repaired"});
    test.findings.push_back({finding.required("rule").text(), finding["mode"].text(), finding["message"].textOr("")});
  }
  if (field["owners"].isSet()) {
    std::ranges::transform(field["owners"].items(), std::back_inserter(test.owners.emplace()), readExpectedOwner);
  }
}

TestCase readCase(const Field& field, const std::vector<Manifest>& shared) {
  field.allowKeys({"name", "settings", "user", "inventory", "oldObject", "object", "subresource", "options", "stored",
                   "turns", "expect"});
  field["settings"].allowKeys({"modes", "repairs", "restoreUsers", "observe", "strict", "enforce", "trash"});
  TestCase test{.name = field.required("name").text(),
                .file = field.file(),
                .line = field.node().line,
                .settings = readSettings(field["settings"]),
                .inventory = readInventory(field["inventory"]),
                .submission = readSubmission(field),
                .isAudit = field["stored"].isSet(),
                .turns = readTurns(field)};
  std::ranges::copy(shared, std::back_inserter(test.inventory));
  readExpectations(field.required("expect"), test);
  return test;
}

}  // namespace

std::vector<TestCase> loadTestCases(const Source& source) {
  std::vector<TestCase> cases;
  for (const Field& document : policyDocuments(source)) {
    if (isTestDocument(document)) {
      document.allowKeys({"apiVersion", "kind", "inventory", "cases"});
      const std::vector<Manifest> shared = readInventory(document["inventory"]);
      for (const Field& item : document["cases"].items()) {
        cases.push_back(readCase(item, shared));
      }
    }
  }
  return cases;
}

}  // namespace ownerguard
