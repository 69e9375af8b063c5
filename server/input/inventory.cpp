#include "server/input/inventory.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"

namespace ownerguard {
namespace {

std::string keyOf(const GroupKind& kind, const std::string& ns, const std::string& name) {
  return fmt::format("{}/{}/{}/{}", kind.group, lowerCase(kind.kind), ns, name);
}

}  // namespace

std::string Inventory::namespaceOf(const Manifest& manifest) {
  const GroupKind name = manifest.groupKind();
  const KindAnswer served = kind({name.group, "", name.kind});
  if (served.presence == Presence::present && !served.namespaced) {
    return "";
  }
  const std::string_view ns = manifest.metadata()["namespace"].text();
  return ns.empty() ? defaultNamespace_ : std::string(ns);
}

Inventory::Entry* Inventory::add(const Manifest& manifest, bool keepJson) {
  learn(manifest);
  const Value metadata = manifest.metadata();
  std::string ns = namespaceOf(manifest);
  const auto [slot, added] = byName_.try_emplace(keyOf(manifest.groupKind(), ns, metadata["name"].string()));
  if (!added) {
    return nullptr;
  }
  entries_.push_back(
      {readStoredObject(manifest.apiVersion, manifest.kind, manifest.object), keepJson ? manifest.object.json() : ""});
  entries_.back().object.ns = std::move(ns);
  slot->second = &entries_.back();
  byKind_[{manifest.groupKind().group, lowerCase(manifest.kind)}][entries_.back().object.ns].push_back(slot->second);
  return &entries_.back();
}

void Inventory::addAll(const std::vector<Manifest>& manifests) {
  for (const Manifest& manifest : manifests) {
    learn(manifest);
  }
  // An object with a UID says more than the manifest that it was made from.
  for (const bool withUid : {true, false}) {
    for (const Manifest& manifest : manifests) {
      if (!manifest.isReview() && manifest.self().uid.empty() != withUid) {
        add(manifest, true);
      }
    }
  }
}

void Inventory::markTerminating(const Manifest& manifest) {
  StoredObject& object = byName_.at(keyOf(manifest.groupKind(), namespaceOf(manifest), manifest.self().name))->object;
  object.self.uid = manifest.self().uid;
  object.terminating = true;
}

const Inventory::Entry* Inventory::entry(const GroupKind& kind, const std::string& ns, const std::string& name) const {
  const auto found = byName_.find(keyOf(kind, ns, name));
  return found == byName_.end() ? nullptr : found->second;
}

KindAnswer Inventory::kind(const KindQuery& query) {
  if (cluster_ != nullptr) {
    // The inputs may bring a kind that the cluster does not have yet.
    KindAnswer served = cluster_->kind(query);
    const bool isNew = served.presence == Presence::absent && kinds_.answer(query).presence == Presence::present &&
                       cluster_->kind({query.group, "", query.kind}).presence == Presence::absent;
    return isNew ? kinds_.answer(query) : served;
  }
  const KindAnswer known = kinds_.answer(query);
  return known.presence == Presence::unknown && coverage_ == Coverage::complete
             ? KindAnswer{Presence::present, "", true, true}
             : known;
}

ObjectAnswer Inventory::missing(const KindQuery& kind) const {
  const bool isAbsent = coverage_ == Coverage::complete ||
                        (coverage_ == Coverage::seenKinds && byKind_.contains({kind.group, lowerCase(kind.kind)}));
  if (isAbsent) {
    return {Presence::absent};
  }
  return {Presence::unknown,
          coverage_ == Coverage::partial ? "it is not among the inputs" : "no object of this kind was given"};
}

ObjectAnswer Inventory::findOne(const ObjectQuery& query) {
  const Entry* const found =
      entry({query.kind.group, query.kind.kind}, kind(query.kind).namespaced ? query.ns : "", query.name);
  // What a sweep saw may have been replaced since, and a manifest does not know its UID.
  if (cluster_ != nullptr && (found == nullptr || found->object.self.uid.empty() ||
                              (!query.uid.empty() && found->object.self.uid != query.uid))) {
    ObjectAnswer live = cluster_->find({query}).front();
    if (found == nullptr || live.presence != Presence::absent) {
      return live;
    }
  }
  if (found == nullptr) {
    return missing(query.kind);
  }
  StoredObject object = found->object;
  if (object.self.uid.empty()) {
    object.self.uid = query.uid.empty() ? "<uid of " + query.name + '>' : query.uid;
  }
  if (query.whole && !found->json.empty()) {
    object.content = Document::parse(found->json);
  }
  return {.presence = Presence::present, .object = std::make_shared<const StoredObject>(std::move(object))};
}

std::vector<ObjectAnswer> Inventory::find(const std::vector<ObjectQuery>& queries) {
  std::vector<ObjectAnswer> answers;
  std::ranges::transform(queries, std::back_inserter(answers), std::bind_front(&Inventory::findOne, this));
  return answers;
}

bool Inventory::visitOwn(const ListQuery& query, const std::function<bool(const Entry&)>& isWanted,
                         const Visitor& visit) const {
  const std::string wanted = lowerCase(query.kind.kind);
  for (const auto& [kind, byNamespace] : byKind_) {
    if ((query.kind.group != "*" && query.kind.group != kind.group) || (wanted != "*" && wanted != kind.kind)) {
      continue;
    }
    const auto [first, last] =
        query.ns.empty() ? std::pair{byNamespace.begin(), byNamespace.end()} : byNamespace.equal_range(query.ns);
    for (const auto& [ns, entries] : std::ranges::subrange(first, last)) {
      for (const Entry* const entry : entries) {
        if (!isWanted(*entry)) {
          continue;
        }
        const Document content = Document::parse(entry->json.empty() ? "{}" : entry->json);
        if (query.selector.selects(content.root()) && !visit(entry->object, content.root())) {
          return false;
        }
      }
    }
  }
  return true;
}

std::string Inventory::listOne(const ListQuery& query, const Visitor& visit) {
  // A manifest has no UID, and stands in only for an object that the cluster does not have.
  const auto isFinal = [&](const Entry& own) { return cluster_ == nullptr || !own.object.self.uid.empty(); };
  if (!visitOwn(query, isFinal, visit)) {
    return "";
  }
  if (cluster_ == nullptr) {
    return query.ifKnown || (query.kind.kind == "*" && coverage_ != Coverage::partial) ? "" : missing(query.kind).why;
  }
  std::set<const Entry*> stored;
  bool wantsMore = true;
  const auto visitStored = [&](std::size_t, const StoredObject& object, Value content) {
    if (const Entry* const own = entry(object.self.groupKind(), object.ns, object.self.name);
        own == nullptr || !isFinal(*own)) {
      stored.insert(own);
      wantsMore = visit(object, content);
    }
    return wantsMore;
  };
  const std::string failure = cluster_->list({query}, visitStored).front();
  const auto isNew = [&](const Entry& own) { return !isFinal(own) && !stored.contains(&own); };
  return wantsMore && visitOwn(query, isNew, visit) ? failure : "";
}

std::vector<std::string> Inventory::list(const std::vector<ListQuery>& queries, const ListVisitor& visit) {
  std::vector<std::string> failures;
  failures.reserve(queries.size());
  for (const ListQuery& query : queries) {
    failures.push_back(listOne(query, std::bind_front(visit, failures.size())));
  }
  return failures;
}

}  // namespace ownerguard
