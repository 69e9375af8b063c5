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

// Its maps are equal whatever the order of their keys.
using SortedJson = nlohmann::json;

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

SortedJson toJson(Value value, SortedJson fallback) {
  return value.isSet() ? SortedJson::parse(value.json()) : std::move(fallback);
}

bool holds(const SortedJson& list, const SortedJson& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

// Puts our entries into the stored selector in place of our earlier ones. Others' entries keep their places.
SortedJson mergeSelector(Value stored, const SortedJson& ours, const SortedJson& earlier) {
  SortedJson selector = toJson(stored, SortedJson::object());
  SortedJson entries = SortedJson::array();
  for (const SortedJson& entry : selector.value("matchExpressions", SortedJson::array())) {
    if (holds(ours, entry) || !holds(earlier, entry)) {
      entries.push_back(entry);
    }
  }
  for (const SortedJson& entry : ours) {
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
SortedJson keepForeignEntries(SortedJson& webhooks, Value storedWebhooks, Value earlier) {
  SortedJson ours = SortedJson::object();
  for (SortedJson& webhook : webhooks) {
    const auto name = webhook["name"].get<std::string>();
    Value stored;
    for (const Value candidate : storedWebhooks.items()) {
      stored = candidate["name"].text() == name ? candidate : stored;
    }
    for (const char* const key : {"namespaceSelector", "objectSelector"}) {
      const SortedJson entries =
          webhook.value(key, SortedJson::object()).value("matchExpressions", SortedJson::array());
      webhook[key] = mergeSelector(stored[key], entries, toJson(earlier[name][key], SortedJson::array()));
      if (!entries.empty()) {
        ours[name][key] = entries;
      }
    }
  }
  return ours;
}

bool guards(const SortedJson& webhooks) {
  return std::any_of(webhooks.begin(), webhooks.end(),
                     [](const SortedJson& webhook) { return webhook.value("name", "") != kProbeWebhook; });
}

std::string storedCas(Value webhooks) {
  std::string pem;
  for (const Value webhook : webhooks.items()) {
    pem += decodeBase64(webhook["clientConfig"]["caBundle"].string()).value_or("") + '\n';
  }
  return pem;
}

}  // namespace

bool satisfies(const SortedJson& stored, const SortedJson& wanted) {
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
  if (stored["metadata"]["annotations"][kRevisionAnnotation].text() != revision_ || !wanted.certificateFits ||
      !wanted.isComplete) {
    return false;
  }
  return !isOurRevision || lastSeenStored_ == Instant() || now - lastSeenStored_ >= kLongestYield;
}

ConfigurationPatcher::Plan ConfigurationPatcher::plan(Value stored, const Wanted& wanted, Instant now) {
  const Value annotations = stored["metadata"]["annotations"];
  const SortedJson storedWebhooks = toJson(stored["webhooks"], SortedJson::array());
  SortedJson patch{{"metadata", {{"resourceVersion", stored["metadata"]["resourceVersion"].string()}}},
                   {"webhooks", nullptr}};
  if (annotations[kOffAnnotation].isSet() && annotations[kOffAnnotation].text() != "false") {
    return {State::off, storedWebhooks.empty() ? "" : patch.dump()};
  }

  const Document storedRecord = readRecord(stored);
  const Value earlier = storedRecord.root();
  const std::string digest = fmt::format("{:x}", std::hash<std::string>()(wanted.whole + wanted.alongside));
  SortedJson webhooks = storedWebhooks;
  SortedJson record = earlier.isMap() ? SortedJson::parse(earlier.json()) : SortedJson::object();
  const bool isOurTurn = leads(stored, earlier, digest, wanted, now);
  if (isOurTurn) {
    webhooks =
        SortedJson::parse(guards(storedWebhooks) || wanted.isReached ? wanted.whole : wanted.probeAlone)["webhooks"];
    record["selectors"] = keepForeignEntries(webhooks, stored["webhooks"], earlier["selectors"]);
    record["revision"] = revision_;
    record["digest"] = digest;
  }
  const std::vector<std::string> retiring = earlier["retiring"].strings();
  const CaBundle::Contents trust =
      caBundle_.next(storedCas(stored["webhooks"]), {retiring.begin(), retiring.end()}, wanted.cas, now);
  record["retiring"] = trust.retiring;
  for (SortedJson& webhook : webhooks) {
    webhook["clientConfig"]["caBundle"] = encodeBase64(join(trust.cas, ""));
  }

  const State state = guards(webhooks) ? State::guarding : State::unreached;
  const bool leadsRevision = isOurTurn && annotations[kRevisionAnnotation].text() == revision_;
  if (satisfies(storedWebhooks, webhooks) && record == toJson(earlier, nullptr)) {
    return {state, "", leadsRevision};
  }
  patch["webhooks"] = std::move(webhooks);
  patch["metadata"]["annotations"][kRecordAnnotation] = record.dump();
  return {state, patch.dump(), leadsRevision};
}

}  // namespace ownerguard
