#include "server/tools/run/conflicts.h"

#include <fmt/format.h>

#include "base/text.h"

namespace ownerguard {
namespace {

constexpr std::size_t kMaxObjects = 100'000;
constexpr std::size_t kMaxStatuses = 32;
constexpr const char* kNotRetried = "conflict-not-retried";
constexpr const char* kFix = "Return the error so that the reconcile runs again, or read the object again and retry";

std::string pathOf(const Write& write) {
  return fmt::format("/{}/{}{}/{}/{}", write.kind.group.empty() ? "api" : "apis", write.apiVersion(),
                     write.ns.empty() ? "" : "/namespaces/" + urlEncode(write.ns), write.resource,
                     urlEncode(write.name));
}

}  // namespace

Conflicts::Record* Conflicts::recordOf(const Write& write) {
  if (records_.size() == kMaxObjects && !records_.contains(write.uid())) {
    journal_.record.unchecked.insert({"conflicts", fmt::format("only {} objects are followed", kMaxObjects)});
    return nullptr;
  }
  return &records_[std::string(write.uid())];
}

void Conflicts::noteStale(const Write& write, const Finding& finding) {
  Record* const record = recordOf(write);
  const std::uint64_t status = write.object["status"].digest();
  // A cache that lags makes a reconciler repeat its own earlier write. It then reads again, and has nothing to write.
  if (record == nullptr || status == write.oldObject["status"].digest() ||
      (record->statuses.contains(status) && lastWriters(write).others.empty())) {
    return;
  }
  Finding lost = finding;
  lost.problem += ". The status was never written again";
  lost.fix = kFix;
  lost.withheld = Withheld::nothing;
  if (!record->unanswered) {
    record->unanswered = {{lost, Subject::of(write), Writer::of(write)}, pathOf(write)};
  }
}

bool Conflicts::isChosenForInjection(const Write& write) {
  if (!injection_) {
    return false;
  }
  bool isChosen = injection_->empty();
  for (const std::string& name : *injection_) {
    for (const std::string& own : {lowerCase(write.kind.kind), write.resource}) {
      if (lowerCase(name) == own || lowerCase(name) == own + '.' + write.kind.group) {
        journal_.injectedKinds.insert(name);
        isChosen = true;
      }
    }
  }
  return isChosen;
}

std::optional<Finding> Conflicts::admit(const Write& write) {
  Record* const record = recordOf(write);
  if (record == nullptr) {
    return {};
  }
  if (record->hasMetInjection || !isChosenForInjection(write)) {
    record->unanswered.reset();
    if (record->statuses.size() < kMaxStatuses) {
      record->statuses.insert(write.object["status"].digest());
    }
    return {};
  }
  record->hasMetInjection = true;
  ++journal_.injectedConflicts;
  const Finding lost{kNotRetried, Mode::warn,
                     "the first status write was answered with a 409, and the status was never written again", kFix};
  record->unanswered = {{lost, Subject::of(write), Writer::of(write)}, pathOf(write)};
  return Finding{"injected-conflict", Mode::deny, "injected by --inject-conflicts", "", Denial::conflict};
}

void Conflicts::settle(Api& api) {
  std::vector<std::pair<std::string_view, const Unanswered*>> open;
  std::vector<ApiRequest> requests;
  for (const auto& [uid, record] : records_) {
    if (record.unanswered) {
      open.emplace_back(uid, &*record.unanswered);
      requests.push_back({.path = record.unanswered->path, .form = Form::metadata});
    }
  }
  const std::vector<ApiResponse> responses = api.send(requests, Clock::now() + std::chrono::seconds(4));
  for (std::size_t number = 0; number < open.size(); ++number) {
    const auto& [uid, conflict] = open[number];
    const ApiResponse& response = responses[number];
    const Value metadata = response.body.root()["metadata"];
    if (!response.ok() && response.status != 404) {
      journal_.record.unchecked.insert({"a conflict over " + conflict->entry.subject.describe(), response.failure});
    } else if (metadata["uid"].text() == uid && !metadata["deletionTimestamp"].isSet()) {
      journal_.record.add(conflict->entry);
    }
  }
}

}  // namespace ownerguard
