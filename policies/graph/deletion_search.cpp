#include "policies/graph/deletion_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "policies/model/volumes.h"

namespace ownerguard {
namespace {

// Up to this many objects, a list costs no more than its request, and a request for each no more than a list.
constexpr std::size_t kFew = 16;

std::string keyOf(const ListQuery& query) {
  return fmt::format("{}/{}/{}/{}/{}", query.kind.group, query.kind.kind, query.ns, query.selector.text(), query.whole);
}

ListQuery everyOne(const GroupKind& kind, std::string ns, bool whole) {
  return {{kind.group, "", kind.kind}, std::move(ns), {}, Freshness::cached, whole};
}

// Adds nothing twice.
void append(TakenList& all, const TakenList& more) {
  std::set<Deletion::Id> seen;
  std::ranges::transform(all, std::inserter(seen, seen.end()), &Taken::id);
  std::ranges::copy_if(more, std::back_inserter(all),
                       [&](const Taken* taken) { return seen.insert(taken->id).second; });
}

}  // namespace

DeletionSearch::DeletionSearch(const Write& write, Evidence& evidence, const Ties& ties,
                               std::vector<ListQuery> firstLists)
    : write_(write),
      evidence_(evidence),
      ties_(ties),
      firstLists_(std::move(firstLists)),
      target_{storedObjectOf(write, write.oldObject), write.oldObject.json(), {}},
      cascade_(cascadeOf(target_.object, write.requestedCascade())),
      rough_(evidence, target_.object, {cascade_, &ties, Freshness::cached, write.oldObject}),
      exact_(evidence, target_.object, {cascade_, &ties, Freshness::fresh, write.oldObject}) {
  target_.chain = exact_.chainTo(Deletion::kTarget);
  std::ranges::for_each(firstLists_, [&](ListQuery& query) { query.ns = write.ns; });
}

bool DeletionSearch::mayName(const std::string& ns) const {
  return ns.empty() || ns == target_.object.ns ||
         (target_.object.self.is(kNamespaceKind) && ns == target_.object.self.name);
}

template <typename Walk>
void DeletionSearch::walking(Walk walk) {
  const auto earlier = evidence_.takeDoubt();
  walk();
  const auto own = evidence_.takeDoubt();
  ancestorDoubt_ = ancestorDoubt_ ? ancestorDoubt_ : own;
  evidence_.raiseDoubt(earlier);
}

std::vector<DeletionSearch::Listing*> DeletionSearch::list(const std::vector<ListQuery>& queries) {
  std::vector<Listing*> listings;
  std::vector<ListQuery> unasked;
  std::vector<Listing*> unfilled;
  std::vector<bool> wantsWhole;  // Those are read again once they are known to matter.
  for (const ListQuery& query : queries) {
    const auto [entry, isNew] = listings_.try_emplace(keyOf(query));
    listings.push_back(&entry->second);
    if (isNew) {
      unasked.push_back(query);
      wantsWhole.push_back(std::exchange(unasked.back().whole, false));
      unfilled.push_back(&entry->second);
    }
  }
  if (unasked.empty()) {
    return listings;
  }
  const auto earlier = evidence_.takeDoubt();
  evidence_.list(unasked, [&](std::size_t index, const StoredObject& object, Value content) {
    ++unfilled[index]->count;
    // With no owner or tie, only a container takes it. Claims are many, so those of a Namespace are listed apart.
    const bool mayBeContained =
        !isNamespaced() && (!wantsWhole[index] || !object.self.is(kClaimKind) || !unasked[index].ns.empty() ||
                            !unasked[index].selector.requirements.empty());
    const GroupKind kind = object.self.groupKind();
    if (!object.terminating &&
        (mayBeContained || !object.owners.empty() || ties_.concerns(kind, content) || ties_.mayBeNamed(kind))) {
      Taken& one = unfilled[index]->below.emplace_back(Taken{object, wantsWhole[index] ? "" : content.json(), {}});
      ties_.attach(one.object, content, evidence_);
    }
    return true;
  });
  const auto doubt = evidence_.takeDoubt();
  evidence_.raiseDoubt(earlier);

  std::vector<const StoredObject*> objects;
  for (Listing* const listing : unfilled) {
    listing->doubt = doubt;
    std::ranges::transform(listing->below, std::back_inserter(objects), [](const Taken& one) { return &one.object; });
  }
  std::vector<Deletion::Id> ids;
  walking([&] { ids = rough_.addAll(objects); });
  auto id = ids.begin();
  for (Listing* const listing : unfilled) {
    std::ranges::for_each(listing->below, [&](Taken& one) { one.id = *id++; });
  }
  return listings;
}

std::vector<std::optional<Taken>> DeletionSearch::readWhole(
    const KindQuery& kind, const std::vector<std::pair<std::string, std::string>>& names, bool& isComplete) {
  std::vector<std::optional<Taken>> objects(names.size());
  if (names.size() <= kFew) {
    std::vector<ObjectQuery> queries;
    std::ranges::transform(names, std::back_inserter(queries), [&](const auto& name) {
      return ObjectQuery{.kind = kind, .ns = name.first, .name = name.second, .whole = true};
    });
    std::ranges::transform(evidence_.find(queries), objects.begin(), [&](const ObjectAnswer& answer) {
      isComplete = isComplete && answer.presence != Presence::unknown;
      return answer.object ? std::optional(Taken{*answer.object, answer.object->content.root().json(), {}})
                           : std::nullopt;
    });
    return objects;
  }
  std::map<std::pair<std::string, std::string>, std::vector<std::size_t>> positions;
  for (std::size_t index = 0; index < names.size(); ++index) {
    positions[names[index]].push_back(index);
  }
  const std::string& ns = positions.begin()->first.first;
  isComplete =
      evidence_.list({{.kind = kind, .ns = ns == positions.rbegin()->first.first ? ns : "", .whole = true}},
                     [&](std::size_t, const StoredObject& object, Value content) {
                       if (const auto found = positions.find({object.ns, object.self.name}); found != positions.end()) {
                         for (const std::size_t position : found->second) {
                           objects[position] = Taken{object, content.json(), {}};
                         }
                       }
                       return true;
                     });
  return objects;
}

TakenList DeletionSearch::confirm(const ListQuery& query, Listing& listing) {
  std::vector<Taken> below = std::move(listing.below);
  std::erase_if(below, [&](const Taken& one) {
    return one.id == Deletion::kTarget ||
           (rough_.fateOf(one.id) != Fate::unknown && rough_.chainTo(one.id, Fate::survives).empty());
  });
  if (below.empty()) {
    return {};
  }
  std::vector<Deletion::Id> ids;
  std::ranges::transform(below, std::back_inserter(ids), &Taken::id);
  walking([&] { evidence_.prefetch(rough_.referencesAbove(ids), Freshness::fresh); });

  if (query.whole) {
    std::map<KindQuery, std::vector<std::pair<std::string, std::string>>> names;
    for (const Taken& one : std::exchange(below, {})) {
      names[kindOf(one.object.self)].emplace_back(one.object.ns, one.object.self.name);
    }
    const auto earlier = evidence_.takeDoubt();
    for (bool isComplete = true; const auto& [kind, ofKind] : names) {
      for (std::optional<Taken>& one : readWhole(kind, ofKind, isComplete)) {
        if (one && !one->object.terminating) {
          one->object.ties = ties_.declaredBy(one->object, one->content().root(), evidence_);
          below.push_back(std::move(*one));
        }
      }
    }
    const auto doubt = evidence_.takeDoubt();
    listing.doubt = listing.doubt ? listing.doubt : doubt;
    evidence_.raiseDoubt(earlier);
  }

  std::vector<const StoredObject*> objects;
  std::ranges::transform(below, std::back_inserter(objects), [](const Taken& one) { return &one.object; });
  walking([&] { ids = exact_.addAll(objects); });
  TakenList taken;
  for (std::size_t index = 0; index < below.size(); ++index) {
    below[index].id = ids[index];
    below[index].chain = exact_.chainTo(ids[index]);
    if (below[index].isSure() || exact_.fateOf(ids[index]) == Fate::unknown) {
      below[index].object.content = {};
      taken.push_back(&taken_.emplace_back(std::move(below[index])));
    }
  }
  return taken;
}

TakenList DeletionSearch::takenOf(const std::vector<ListQuery>& queries) {
  TakenList all;
  const std::vector<Listing*> listings = list(queries);
  for (std::size_t index = 0; index < queries.size(); ++index) {
    Listing& listing = *listings[index];
    append(all, listing.taken ? *listing.taken : listing.taken.emplace(confirm(queries[index], listing)));
    evidence_.raiseDoubt(listing.doubt);
  }
  return all;
}

TakenList DeletionSearch::containers(const GroupKind& kind) {
  TakenList all(target_.object.self.is(kind) ? 1 : 0, &target_);
  if (!isNamespaced() && isDelete()) {
    // Both at once, as a CRD's instances may own Namespaces and a Namespace may own CRDs.
    for (const Taken* const taken :
         takenOf({everyOne(kDefinitionKind, "", true), everyOne(kNamespaceKind, "", false)})) {
      all.insert(all.end(), taken->object.self.is(kind) ? 1 : 0, taken);
    }
  }
  return all;
}

TakenList DeletionSearch::among(std::vector<ListQuery> queries) {
  const Document content = target_.content();
  const GroupKind own = target_.object.self.groupKind();
  const auto selectsTarget = [&](const ListQuery& query) {
    return (query.kind.group == "*" || query.kind.group == own.group) &&
           (query.kind.kind == "*" || query.kind.kind == own.kind) && query.ns.empty() &&
           query.selector.selects(content.root());
  };
  TakenList all(std::ranges::any_of(queries, selectsTarget) && takesTarget() ? 1 : 0, &target_);
  if (!isDelete()) {
    return all;
  }
  namespaces();
  std::erase_if(queries, [&](const ListQuery& query) {
    return isNamespaced() && query.kind.kind != "*" && evidence_.kind(query.kind).presence == Presence::present &&
           !evidence_.kind(query.kind).namespaced;
  });
  std::ranges::for_each(queries, [&](ListQuery& query) { query.ns = query.ns.empty() ? target_.object.ns : query.ns; });
  append(all, takenOf(queries));
  return all;
}

bool DeletionSearch::isRuledOut(Summary summary) {
  const auto kept = summary == Summary::none ? nullptr : evidence_.lookup().recall(target_.object.ns);
  // No write that is sent to us shows a new tie, so the summary may lack one.
  if (!kept || (!kept->isComplete && summary != Summary::any) || ties_.isDeleter(target_.object.self.groupKind())) {
    return false;
  }
  TakenList roots{&target_};
  append(roots, namespaces());
  append(roots, definitions());
  return std::ranges::none_of(roots, [&](const Taken* root) {
    return kept->mayHold(root->object.self.uid) ||
           (root->object.self.is(kDefinitionKind) && kept->mayHold(root->object.self.name));
  });
}

TakenList DeletionSearch::givenUp() {
  if (!givenUp_.taken) {
    TakenList& claims = givenUp_.taken.emplace();
    const auto earlier = evidence_.takeDoubt();
    for (const auto& [claim, via, isSure] : claimsGivenUpBy(write_, evidence_)) {
      std::vector<Deletion::Link> chain{target_.chain.front(), {claim.self, claim.ns, via}};
      chain.resize(isSure ? chain.size() : 0);
      claims.push_back(&taken_.emplace_back(Taken{claim, claim.content.root().json(), std::move(chain)}));
    }
    givenUp_.doubt = evidence_.takeDoubt();
    evidence_.raiseDoubt(earlier);
  }
  evidence_.raiseDoubt(givenUp_.doubt);
  return givenUp_.taken.value_or(TakenList());
}

TakenList DeletionSearch::claims(Summary summary) {
  TakenList all = target_.object.self.is(kClaimKind) ? TakenList{&target_} : givenUp();
  if (!isDelete()) {
    return all;
  }
  std::vector<ListQuery> contained;
  for (const Taken* const ns : namespaces()) {
    contained.push_back(everyOne(kClaimKind, ns->object.self.name, true));
  }
  append(all, takenOf(contained));

  const ListQuery owned = everyOne(kClaimKind, target_.object.ns, true);
  if (!listings_.contains(keyOf(owned))) {
    if (isRuledOut(summary)) {
      return all;
    }
    std::vector<ListQuery> queries = std::exchange(firstLists_, {});
    queries.push_back(owned);
    const Listing& listing = *list(queries).back();
    // The walk stops at the target, so it has seen everything only if no claim is below that.
    const auto isBelow = [&](const Taken& claim) {
      return claim.id == Deletion::kTarget || !rough_.chainTo(claim.id, Fate::survives).empty();
    };
    if (listing.count > kFew && std::ranges::none_of(listing.below, isBelow)) {
      AncestorSummary found;
      found.isComplete = !listing.doubt && !ancestorDoubt_;
      rough_.summarise(found);
      evidence_.lookup().remember(target_.object.ns, found);
    }
  }
  append(all, takenOf({owned}));
  return all;
}

DeletionSearch::Volume DeletionSearch::bindingOf(const Taken& claim, std::optional<Taken> stored, bool isComplete) {
  if (!stored) {
    return {isComplete ? Presence::absent : Presence::unknown};
  }
  const Document content = stored->content();
  if (isAnotherClaims(content.root(), claim.object, claim.content().root())) {
    return {Presence::present, true};
  }
  if (isRetained(claim.goesBy(Deletion::Via::binding) ? write_.subject() : content.root())) {
    return {Presence::present};
  }
  stored->chain = claim.chain;
  stored->chain.insert(stored->chain.end(), claim.isSure() ? 1 : 0,
                       {stored->object.self, "", Deletion::Via::containment});
  stored->object.content = {};
  stored->claim = &claim;
  return {Presence::present, false, &taken_.emplace_back(std::move(*stored))};
}

std::vector<DeletionSearch::Volume> DeletionSearch::volumesOf(const TakenList& claims) {
  std::vector<std::pair<std::string, std::string>> unread;
  TakenList holders;
  for (const Taken* const claim : claims) {
    const auto [entry, isNew] = volumes_.try_emplace(claim);
    const std::string name = isNew ? volumeOf(claim->content().root()) : "";
    if (isNew && claim->goesBy(Deletion::Via::binding)) {
      entry->second = bindingOf(*claim, target_, true);
    } else if (!name.empty()) {
      unread.emplace_back("", name);
      holders.push_back(claim);
    }
  }
  bool isComplete = true;
  std::vector<std::optional<Taken>> read = readWhole({"", "v1", kVolumeKind.kind}, unread, isComplete);
  for (std::size_t index = 0; index < read.size(); ++index) {
    volumes_[holders[index]] = bindingOf(*holders[index], std::move(read[index]), isComplete);
  }
  std::vector<Volume> volumes;
  for (const Taken* const claim : claims) {
    if (volumes.emplace_back(volumes_[claim]).presence == Presence::unknown) {
      evidence_.raiseDoubt(UnknownLookup{kVolumeKind.kind, volumeOf(claim->content().root()), ""});
    }
  }
  return volumes;
}

bool DeletionSearch::areSavedByOrphaning(const TakenList& taken) {
  const Cascade cascade = cascadeOf(target_.object, Cascade::orphan);
  Deletion orphaning(evidence_, target_.object, {cascade, &ties_, Freshness::fresh, write_.oldObject});
  for (const TakenList& containers : {namespaces(), definitions()}) {
    std::ranges::for_each(containers, [&](const Taken* container) { orphaning.add(container->object); });
  }
  return std::ranges::all_of(taken, [&](const Taken* one) {
    return orphaning.fateOf(orphaning.add((one->claim != nullptr ? one->claim : one)->object)) == Fate::survives;
  });
}

}  // namespace ownerguard
