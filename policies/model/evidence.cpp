#include "policies/model/evidence.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"

namespace ownerguard {
namespace {

ResolvedOwner stateOf(const OwnerReference& owner, const ObjectAnswer& answer) {
  if (answer.presence != Presence::present) {
    return {answer.presence == Presence::absent ? OwnerState::absent : OwnerState::unknown};
  }
  if (answer.object->self.uid != owner.uid) {
    return {OwnerState::replaced};
  }
  return {answer.object->terminating ? OwnerState::terminating : OwnerState::live, answer.object};
}

}  // namespace

std::string UnknownLookup::describe() const { return printable(kind) + (name.empty() ? "" : ' ' + inQuotes(name)); }

const KindAnswer& Evidence::kind(const KindQuery& query, const std::string& name) {
  const auto [entry, added] = kinds_.try_emplace(query);
  if (added) {
    entry->second = lookup_.kind(query);
  }
  if (entry->second.presence == Presence::unknown && unanswered_.emplace(query, name).second) {
    count(Presence::unknown, {query.kind, name, entry->second.why});
  }
  doubt(entry->second.presence, query.kind, name);
  return entry->second;
}

std::vector<ObjectAnswer> Evidence::find(const std::vector<ObjectQuery>& queries) {
  std::vector<ObjectQuery> unasked;
  std::vector<ObjectAnswer*> wanted;
  std::vector<ObjectAnswer*> unfilled;
  for (const ObjectQuery& query : queries) {
    const auto [entry, added] = objects_.try_emplace(query);
    wanted.push_back(&entry->second);
    if (added) {
      unasked.push_back(query);
      unfilled.push_back(&entry->second);
    }
  }
  if (!unasked.empty()) {
    std::vector<ObjectAnswer> answers = lookup_.find(unasked);
    for (std::size_t index = 0; index < unasked.size(); ++index) {
      const ObjectQuery& query = unasked[index];
      count(answers[index].presence, {query.kind.kind, query.name, answers[index].why});
      *unfilled[index] = std::move(answers[index]);
    }
  }
  std::vector<ObjectAnswer> answers;
  answers.reserve(queries.size());
  for (std::size_t index = 0; index < queries.size(); ++index) {
    doubt(wanted[index]->presence, queries[index].kind.kind, queries[index].name);
    answers.push_back(*wanted[index]);
  }
  return answers;
}

bool Evidence::list(const std::vector<ListQuery>& queries, const ListVisitor& visit) {
  const std::vector<std::string> failures = lookup_.list(queries, visit);
  for (std::size_t index = 0; index < queries.size(); ++index) {
    const Presence presence = failures[index].empty() ? Presence::present : Presence::unknown;
    const std::string kind = queries[index].kind.kind == "*" ? kSomeKind : queries[index].kind.kind;
    count(presence, {kind, "", failures[index]});
    doubt(presence, kind, "");
  }
  return std::ranges::all_of(failures, &std::string::empty);
}

ObjectAnswer Evidence::findAny(const ListQuery& query, const ObjectTest& test) {
  ObjectAnswer answer{Presence::absent};
  const bool isComplete = list({query}, [&](std::size_t, const StoredObject& object, Value) {
    if (test(object)) {
      answer = {.presence = Presence::present, .object = std::make_shared<const StoredObject>(object)};
    }
    return !answer.object;
  });
  return answer.object || isComplete ? answer : ObjectAnswer();
}

const std::vector<StoredObject>* Evidence::allOf(const GroupKind& kind, const std::string& ns) {
  const auto [entry, isNew] = collections_.try_emplace({kind, ns});
  std::vector<StoredObject> objects;
  const auto keep = [&](std::size_t, const StoredObject& object, Value content) {
    objects.emplace_back(object).content = Document::parse(content.json());
    return true;
  };
  auto& all = entry->second;
  if (isNew && list({{{kind.group, "", kind.kind}, ns, {}, Freshness::cached, true, true}}, keep)) {
    all = std::move(objects);
  }
  doubt(all ? Presence::present : Presence::unknown, kind.kind, "");
  return all ? &*all : nullptr;
}

std::vector<ObjectAnswer> Evidence::prefetch(const std::vector<std::pair<OwnerReference, std::string>>& references,
                                             Freshness freshness) {
  std::vector<ObjectQuery> queries;
  for (const auto& [owner, ns] : references) {
    if (!kindProblem(owner, ns)) {
      queries.push_back({kindOf(owner), ns, owner.name, owner.uid, freshness});
    }
  }
  return find(queries);
}

Value Evidence::namespaceNamed(const std::string& name) {
  const ObjectAnswer answer = findNamed(kNamespaceKind, "", name, true);
  const auto [entry, isNew] = namespaces_.try_emplace(name);
  if (isNew && answer.presence != Presence::unknown) {
    Json object = jsonOf(answer.object ? answer.object->content.root() : Value());
    // The API server adds it, and a manifest does not have it.
    object["metadata"]["labels"]["kubernetes.io/metadata.name"] = name;
    entry->second = documentOf(object);
  }
  return entry->second.root();
}

Presence Evidence::permissionToDelete(const Write& write) {
  if (!permission_) {
    const ObjectAnswer answer = lookup_.permissionToDelete(write);
    count(answer.presence, {"SubjectAccessReview", "", answer.why});
    permission_ = answer.presence;
  }
  return *permission_;
}

std::optional<OwnerState> Evidence::kindProblem(const OwnerReference& owner, const std::string& ns) {
  if (owner.version().empty()) {
    return OwnerState::notServed;
  }
  const KindAnswer& answer = kind(kindOf(owner), owner.name);
  if (answer.presence != Presence::present) {
    return answer.presence == Presence::absent ? OwnerState::notServed : OwnerState::unknown;
  }
  if (answer.namespaced && ns.empty()) {
    return OwnerState::outOfScope;
  }
  return {};
}

std::vector<ResolvedOwner> Evidence::resolve(const Owners& owners, const std::string& ns, Freshness freshness) {
  std::vector<ResolvedOwner> resolved(owners.size());
  std::vector<ObjectQuery> queries;
  std::vector<std::size_t> positions;
  for (std::size_t index = 0; index < owners.size(); ++index) {
    const OwnerReference& owner = owners[index];
    if (const auto problem = kindProblem(owner, ns)) {
      resolved[index].state = *problem;
    } else {
      queries.push_back({kindOf(owner), ns, owner.name, owner.uid, freshness});
      positions.push_back(index);
    }
  }
  const std::vector<ObjectAnswer> answers = find(queries);
  for (std::size_t index = 0; index < answers.size(); ++index) {
    resolved[positions[index]] = stateOf(owners[positions[index]], answers[index]);
  }
  return resolved;
}

ObjectAnswer Evidence::findNamed(const GroupKind& target, const std::string& ns, const std::string& name, bool whole) {
  const KindQuery query{target.group, "", target.kind};
  const KindAnswer& served = kind(query, name);
  if (served.presence != Presence::present) {
    return {served.presence, served.why};
  }
  if (served.namespaced && ns.empty()) {
    return {Presence::absent};
  }
  return find({{query, ns, name, "", Freshness::fresh, whole}}).front();
}

void Evidence::doubt(Presence presence, const std::string& kind, const std::string& name) {
  if (presence == Presence::unknown && !doubt_) {
    doubt_ = {kind, name, ""};
  }
}

void Evidence::count(Presence presence, UnknownLookup ifUnknown) {
  if (presence == Presence::unknown) {
    tally_.unknown.push_back(std::move(ifUnknown));
  } else {
    ++(presence == Presence::present ? tally_.present : tally_.absent);
  }
}

}  // namespace ownerguard
