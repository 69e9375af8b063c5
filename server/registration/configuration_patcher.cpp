#include "server/registration/configuration_patcher.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

#include "base/input_error.h"
#include "base/text.h"
#include "server/registration/configurations.h"

namespace ownerguard {
namespace {

using Json = nlohmann::json;

constexpr const char* kOffAnnotation = "ownerguard.dev/off";
constexpr const char* kRevisionAnnotation = "ownerguard.dev/revision";
// Ours: who wrote the webhooks, which selector entries they brought, and which CAs are retiring.
constexpr const char* kRecordAnnotation = "ownerguard.dev/record";
// A kubelet takes a minute or two to update a mounted ConfigMap. Webhooks that still differ after this long are from
// a replica that has gone.
constexpr std::chrono::minutes kLongestYield{5};

Document readRecord(Value stored) try {
  return Document::parse(stored["metadata"]["annotations"][kRecordAnnotation].text());
} catch (const InputError&) {
  return {};
}

Json toJson(Value value, Json fallback) { return value.isSet() ? Json::parse(value.json()) : std::move(fallback); }

bool holds(const Json& list, const Json& item) { return std::find(list.begin(), list.end(), item) != list.end(); }

// Whether they are equal, but for fields that the API server has added as defaults.
bool satisfies(const Json& stored, const Json& wanted) {
  if (wanted.is_object()) {
    for (const auto& [key, value] : wanted.items()) {
      if (!stored.contains(key) || !satisfies(stored[key], value)) {
        return false;
      }
    }
    return true;
  }
  if (wanted.is_array()) {
    return stored.is_array() && std::equal(stored.begin(), stored.end(), wanted.begin(), wanted.end(), satisfies);
  }
  return stored == wanted;
}

// Puts our entries into the stored selector in place of our earlier ones. Others' entries keep their places.
Json mergeSelector(Value stored, const Json& ours, const Json& earlier) {
  Json selector = toJson(stored, Json::object());
  Json entries = Json::array();
  for (const Json& entry : selector.value("matchExpressions", Json::array())) {
    if (holds(ours, entry) || !holds(earlier, entry)) {
      entries.push_back(entry);
    }
  }
  for (const Json& entry : ours) {
    if (!holds(entries, entry)) {
      entries.push_back(entry);
    }
  }
  selector.erase("matchExpressions");
  if (!entries.empty()) {
    selector["matchExpressions"] = std::move(entries);
  }
  return selector;
}

// Returns the entries that are ours now, by webhook.
Json keepForeignEntries(Json& webhooks, Value storedWebhooks, Value earlier) {
  Json ours = Json::object();
  for (Json& webhook : webhooks) {
    const auto name = webhook["name"].get<std::string>();
    Value stored;
    for (const Value candidate : storedWebhooks.items()) {
      stored = candidate["name"].text() == name ? candidate : stored;
    }
    for (const char* const key : {"namespaceSelector", "objectSelector"}) {
      const Json entries = webhook.value(key, Json::object()).value("matchExpressions", Json::array());
      webhook[key] = mergeSelector(stored[key], entries, toJson(earlier[name][key], Json::array()));
      if (!entries.empty()) {
        ours[name][key] = entries;
      }
    }
  }
  return ours;
}

bool guards(const Json& webhooks) {
  return std::any_of(webhooks.begin(), webhooks.end(),
                     [](const Json& webhook) { return webhook.value("name", "") != kProbeWebhook; });
}

std::string storedCas(Value webhooks) {
  std::string pem;
  for (const Value webhook : webhooks.items()) {
    pem += decodeBase64(webhook["clientConfig"]["caBundle"].string()).value_or("") + '\n';
  }
  return pem;
}

}  // namespace

bool ConfigurationPatcher::leads(Value stored, Value record, const std::string& digest, const Wanted& wanted,
                                 Instant now) {
  if (std::exchange(digest_, digest) != digest) {
    lastSeenStored_ = Instant();
  }
  const bool isOurRevision = record["revision"].text() == revision_;
  if (isOurRevision && record["digest"].text() == digest) {
    lastSeenStored_ = now;
    return true;
  }
  // Even an outgoing replica fills in an empty configuration: its successors may never start.
  if (stored["webhooks"].items().empty()) {
    return true;
  }
  if (stored["metadata"]["annotations"][kRevisionAnnotation].text() != revision_ || !wanted.certificateFits) {
    return false;
  }
  return !isOurRevision || lastSeenStored_ == Instant() || now - lastSeenStored_ >= kLongestYield;
}

ConfigurationPatcher::Plan ConfigurationPatcher::plan(Value stored, const Wanted& wanted, Instant now) {
  const Value annotations = stored["metadata"]["annotations"];
  const Json storedWebhooks = toJson(stored["webhooks"], Json::array());
  Json patch{{"metadata", {{"resourceVersion", stored["metadata"]["resourceVersion"].string()}}},
             {"webhooks", nullptr}};
  if (annotations[kOffAnnotation].isSet() && annotations[kOffAnnotation].text() != "false") {
    return {State::off, storedWebhooks.empty() ? "" : patch.dump()};
  }

  const Document storedRecord = readRecord(stored);
  const Value earlier = storedRecord.root();
  const std::string digest = fmt::format("{:x}", std::hash<std::string>()(wanted.whole));
  Json webhooks = storedWebhooks;
  Json record = earlier.isMap() ? Json::parse(earlier.json()) : Json::object();
  if (leads(stored, earlier, digest, wanted, now)) {
    webhooks = Json::parse(guards(storedWebhooks) || wanted.isReached ? wanted.whole : wanted.probeAlone)["webhooks"];
    record["selectors"] = keepForeignEntries(webhooks, stored["webhooks"], earlier["selectors"]);
    record["revision"] = revision_;
    record["digest"] = digest;
  }
  const std::vector<std::string> retiring = earlier["retiring"].strings();
  const CaBundle::Contents trust =
      caBundle_.next(storedCas(stored["webhooks"]), {retiring.begin(), retiring.end()}, wanted.cas, now);
  record["retiring"] = trust.retiring;
  for (Json& webhook : webhooks) {
    webhook["clientConfig"]["caBundle"] = encodeBase64(join(trust.cas, ""));
  }

  const State state = guards(webhooks) ? State::guarding : State::unreached;
  if (satisfies(storedWebhooks, webhooks) && record == toJson(earlier, nullptr)) {
    return {state};
  }
  patch["webhooks"] = std::move(webhooks);
  patch["metadata"]["annotations"][kRecordAnnotation] = record.dump();
  return {state, patch.dump()};
}

}  // namespace ownerguard
