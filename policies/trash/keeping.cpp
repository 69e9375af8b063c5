#include "policies/trash/keeping.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/time.h"

namespace ownerguard {
namespace {

constexpr std::int64_t kHour = 3600;

Value homeOf(const Deleted& deleted, Evidence& evidence) {
  const std::string ns = deleted.volume["spec"]["claimRef"]["namespace"].string();
  const Value current = ns.empty() ? Value() : evidence.namespaceNamed(ns);
  const bool hasGone =
      deleted.homeAtDelete.isSet() && current["metadata"]["uid"] != deleted.homeAtDelete["metadata"]["uid"];
  return hasGone ? deleted.homeAtDelete : current;
}

Value storageClassOf(Value volume, Evidence& evidence) {
  const std::string name = volume["spec"]["storageClassName"].string();
  const auto found = name.empty() ? nullptr : evidence.findNamed(kStorageClassKind, "", name, true).object;
  return found ? found->content.root() : Value();
}

// What has existed only briefly is mostly churn.
std::int64_t byAge(const Deleted& deleted, const TrashTerms& terms, std::int64_t now) {
  const auto created = parseTimestamp(deleted.volume["metadata"]["creationTimestamp"].text());
  return deleted.claim.isSet() && created ? std::min(std::max(now - *created, kHour), terms.keepFor) : terms.keepFor;
}

}  // namespace

std::optional<std::int64_t> parseKeepFor(std::string_view text) {
  const std::optional<double> seconds = text == "0" ? 0 : secondsIn(text);
  constexpr double kLongest = 100.0 * 366 * 24 * kHour;
  return seconds && *seconds <= kLongest ? std::optional(static_cast<std::int64_t>(std::ceil(*seconds))) : std::nullopt;
}

bool isEphemeral(Value claim) {
  const Owners owners = readOwners(claim);
  const OwnerReference* const pod = controllerOf(owners);
  const std::string_view name = claim["metadata"]["name"].text();
  // A claim that is scaled away is given to its Pod too. Its name ends with the Pod's.
  return pod != nullptr && pod->is(kPodKind) && name.starts_with(pod->name + '-') && !name.ends_with('-' + pod->name);
}

Keeping keepingOf(const Deleted& deleted, const TrashTerms& terms, std::int64_t now, Evidence& evidence) {
  const auto asked = [&](const char* kind, Value annotation, std::int64_t longest) {
    const auto seconds = parseKeepFor(annotation.text());
    return seconds ? Keeping{std::min(*seconds, longest)}
                   : Keeping{byAge(deleted, terms, now),
                             fmt::format("{} on its {} is {}, which is no duration, so the default applies",
                                         kKeepForAnnotation, kind, inQuotes(annotation.text()))};
  };
  if (const Value own = keepForOf(deleted.claim); own.isSet()) {
    return asked("claim", own, terms.maxKeepFor);
  }
  if (isEphemeral(deleted.claim)) {
    return {};
  }
  if (const Value inherited = keepForOf(homeOf(deleted, evidence)); inherited.isSet()) {
    return asked("Namespace", inherited, terms.maxKeepFor);
  }
  if (const Value inherited = keepForOf(storageClassOf(deleted.volume, evidence)); inherited.isSet()) {
    return asked("StorageClass", inherited, std::numeric_limits<std::int64_t>::max());
  }
  // The next claim is waiting for a local disk. But a claim that nobody saw go may have asked for it to be kept.
  return {deleted.volume["spec"]["local"].isSet() && deleted.claim.isSet() ? 0 : byAge(deleted, terms, now)};
}

}  // namespace ownerguard
