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

Taken takenWith(StoredObject object, const std::string& json) {
  object.content = Document::parse(json);
  return Taken::of(object);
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
      target_{storedObjectOf(write, write.oldObject), write.oldObject},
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
auto DeletionSearch::walking(Walk walk) {
  auto [result, doubt] = evidence_.ask(walk);
  ancestorDoubt_ = ancestorDoubt_ ? ancestorDoubt_ : doubt;
  return result;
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
  const auto note = [&](std::size_t index, const StoredObject& object, Value content) {
    ++unfilled[index]->count;
    // With no owner or tie, only a container takes it. Claims are many, so those of a Namespace are listed apart.
    const bool mayBeContained =
        !isNamespaced() && (!wantsWhole[index] || !object.self.is(kClaimKind) || !unasked[index].ns.empty() ||
                            !unasked[index].selector.requirements.empty());
    const GroupKind kind = object.self.groupKind();
    if (!object.terminating &&
        (mayBeContained || !object.owners.empty() || ties_.concerns(kind, content) || ties_.mayBeNamed(kind))) {
      Listed& one = unfilled[index]->below.emplace_back(Listed{object, wantsWhole[index] ? "" : content.json()});
      ties_.attach(one.object, content, evidence_);
    }
    return true;
  };
  const Doubt doubt = evidence_.ask([&] { return evidence_.list(unasked, note); }).doubt;
  std::vector<const StoredObject*> objects;
  for (Listing* const listing : unfilled) {
    listing->taken.doubt = doubt;
    std::ranges::transform(listing->below, std::back_inserter(objects), [](const Listed& one) { return &one.object; });
  }
  const std::vector<Deletion::Id> ids = walking([&] { return rough_.addAll(objects); });
  auto id = ids.begin();
  for (Listing* const listing : unfilled) {
    std::ranges::for_each(listing->below, [&](Listed& one) { one.id = *id++; });
  }
  return listings;
}

std::vector<std::optional<Taken>> DeletionSearch::readWhole(const KindQuery& kind, const Names& names) {
  std::vector<std::optional<Taken>> objects(names.size());
  if (names.size() <= kFew) {
    std::vector<ObjectQuery> queries;
    std::ranges::transform(names, std::back_inserter(queries), [&](const auto& name) {
      return ObjectQuery{.kind = kind, .ns = name.first, .name = name.second, .whole = true};
    });
    std::ranges::transform(evidence_.find(queries), objects.begin(), [&](const ObjectAnswer& answer) {
      return answer.object ? std::optional(Taken::of(*answer.object)) : std::nullopt;
    });
    return objects;
  }
  std::map<Names::value_type, std::vector<std::size_t>> positions;
  for (std::size_t index = 0; index < names.size(); ++index) {
    positions[names[index]].push_back(index);
  }
  const auto keep = [&](std::size_t, const StoredObject& object, Value content) {
    if (const auto found = positions.find({object.ns, object.self.name}); found != positions.end()) {
      for (const std::size_t position : found->second) {
        objects[position] = takenWith(object, content.json());
      }
    }
    return true;
  };
  const std::string& ns = positions.begin()->first.first;
  evidence_.list({{.kind = kind, .ns = ns == positions.rbegin()->first.first ? ns : "", .whole = true}}, keep);
  return objects;
}

std::vector<Taken> DeletionSearch::readAgain(const std::vector<Listed>& listed) {
  std::map<KindQuery, Names> names;
  for (const Listed& one : listed) {
    names[kindOf(one.object.self)].emplace_back(one.object.ns, one.object.self.name);
  }
  std::vector<Taken> whole;
  for (const auto& [kind, ofKind] : names) {
    for (std::optional<Taken>& one : readWhole(kind, ofKind)) {
      if (one && !one->object.terminating) {
        one->object.ties = ties_.declaredBy(one->object, one->content, evidence_);
        whole.push_back(std::move(*one));
      }
    }
  }
  return whole;
}

void DeletionSearch::confirm(const ListQuery& query, Listing& listing) {
  std::vector<Listed> listed = std::move(listing.below);
  std::erase_if(listed, [&](const Listed& one) {
    return one.id == Deletion::kTarget ||
           (rough_.fateOf(one.id) != Fate::unknown && rough_.chainTo(one.id, Fate::survives).empty());
  });
  if (listed.empty()) {
    return;
  }
  std::vector<Deletion::Id> ids;
  std::ranges::transform(listed, std::back_inserter(ids), &Listed::id);
  walking([&] { return evidence_.prefetch(rough_.referencesAbove(ids), Freshness::fresh); });
  std::vector<Taken> below;
  if (query.whole) {
    auto [whole, doubt] = evidence_.ask([&] { return readAgain(listed); });
    below = std::move(whole);
    listing.taken.doubt = listing.taken.doubt ? listing.taken.doubt : doubt;
  } else {
    std::ranges::transform(listed, std::back_inserter(below),
                           [](const Listed& one) { return takenWith(one.object, one.json); });
  }
  std::vector<const StoredObject*> objects;
  std::ranges::transform(below, std::back_inserter(objects), [](const Taken& one) { return &one.object; });
  ids = walking([&] { return exact_.addAll(objects); });
  for (std::size_t index = 0; index < below.size(); ++index) {
    below[index].id = ids[index];
    below[index].chain = exact_.chainTo(ids[index]);
    if (below[index].isSure() || exact_.fateOf(ids[index]) == Fate::unknown) {
      listing.taken.result.push_back(&taken_.emplace_back(std::move(below[index])));
    }
  }
}

TakenList DeletionSearch::takenOf(const std::vector<ListQuery>& queries) {
  TakenList all;
  const std::vector<Listing*> listings = list(queries);
  for (std::size_t index = 0; index < queries.size(); ++index) {
    Listing& listing = *listings[index];
    if (!std::exchange(listing.isConfirmed, true)) {
      confirm(queries[index], listing);
    }
    append(all, evidence_.relyOn(listing.taken));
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
  const GroupKind own = target_.object.self.groupKind();
  const auto selectsTarget = [&](const ListQuery& query) {
    return (query.kind.group == "*" || query.kind.group == own.group) &&
           (query.kind.kind == "*" || query.kind.kind == own.kind) && query.ns.empty() &&
           query.selector.selects(target_.content);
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
  const auto find = [this] {
    TakenList claims;
    for (const auto& [claim, via, isSure] : claimsGivenUpBy(write_, evidence_)) {
      Taken& taken = taken_.emplace_back(Taken::of(claim));
      if (isSure) {
        taken.chain = {target_.chain.front(), {claim.self, claim.ns, via}};
      }
      claims.push_back(&taken);
    }
    return claims;
  };
  return evidence_.relyOn(givenUp_ ? *givenUp_ : givenUp_.emplace(evidence_.ask(find)));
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
    const auto isBelow = [&](const Listed& claim) {
      return claim.id == Deletion::kTarget || !rough_.chainTo(claim.id, Fate::survives).empty();
    };
    if (listing.count > kFew && std::ranges::none_of(listing.below, isBelow)) {
      AncestorSummary found;
      found.isComplete = !listing.taken.doubt && !ancestorDoubt_;
      rough_.summarise(found);
      evidence_.lookup().remember(target_.object.ns, found);
    }
  }
  append(all, takenOf({owned}));
  return all;
}

DeletionSearch::Volume DeletionSearch::bindingOf(const Taken& claim, Taken volume) {
  if (isAnotherClaims(volume.content, claim.object, claim.content)) {
    return {Presence::present, true};
  }
  if (isRetained(claim.goesBy(Deletion::Via::binding) ? write_.subject() : volume.content)) {
    return {Presence::present};
  }
  volume.chain = claim.chain;
  if (claim.isSure()) {
    volume.chain.push_back({volume.object.self, "", Deletion::Via::containment});
  }
  volume.claim = &claim;
  return {Presence::present, false, &taken_.emplace_back(std::move(volume))};
}

std::vector<DeletionSearch::Volume> DeletionSearch::volumesOf(const TakenList& claims) {
  Names unread;
  TakenList holders;
  for (const Taken* const claim : claims) {
    const auto [entry, isNew] = volumes_.try_emplace(claim);
    const std::string name = isNew ? volumeOf(claim->content) : "";
    if (isNew && claim->goesBy(Deletion::Via::binding)) {
      entry->second = {bindingOf(*claim, target_)};
    } else if (!name.empty()) {
      unread.emplace_back("", name);
      holders.push_back(claim);
    }
  }
  auto [read, doubt] = evidence_.ask([&] { return readWhole({"", "v1", kVolumeKind.kind}, unread); });
  for (auto holder = holders.begin(); std::optional<Taken>& volume : read) {
    const Taken& claim = **holder++;
    if (volume) {
      volumes_[&claim] = {bindingOf(claim, std::move(*volume))};
    } else if (doubt) {
      volumes_[&claim] = {{Presence::unknown}, doubt};
    }
  }
  std::vector<Volume> volumes;
  std::ranges::transform(claims, std::back_inserter(volumes),
                         [&](const Taken* claim) { return evidence_.relyOn(volumes_[claim]); });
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
