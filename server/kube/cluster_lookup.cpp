#include "server/kube/cluster_lookup.h"

#include <fmt/format.h>

#include <algorithm>

#include "policies/model/text.h"
#include "server/kube/name_search.h"

namespace ownerguard {
namespace {

// Beyond this, one request for each object could run into the deadline, and padding would hide a dead owner.
constexpr std::size_t kMaxSingleReads = 64;
// Beyond this, one request for each made-up group would use up the rate limit of discovery.
constexpr std::size_t kMaxUnservedKinds = 4;
// A read that may come from a cache can also be one that another review began this much earlier.
constexpr std::chrono::milliseconds kSharedAge{250};

std::string escapeSelectorValue(std::string_view value) {
  std::string escaped;
  for (const char letter : value) {
    if (letter == '\\' || letter == ',' || letter == '=') {
      escaped += '\\';
    }
    escaped += letter;
  }
  return escaped;
}

std::shared_ptr<const StoredObject> readObject(const ApiResource& resource, Value item, bool whole) {
  const Value metadata = item["metadata"];
  return std::make_shared<const StoredObject>(
      StoredObject{{resource.apiVersion, resource.kind, metadata["name"].string(), metadata["uid"].string()},
                   metadata["deletionTimestamp"].isSet(),
                   readOwners(item),
                   whole ? Document::parse(item.json()) : Document()});
}

}  // namespace

const ApiResource& ClusterLookup::resource(const KindQuery& query) {
  const auto [entry, added] = resources_.try_emplace(query);
  if (added) {
    const bool isUnlisted = unservedKinds_ >= kMaxUnservedKinds && cluster_.discovery.isUnlisted(query, window_);
    entry->second = isUnlisted ? ApiResource{{Presence::absent}} : cluster_.discovery.resolve(query, window_);
    unservedKinds_ += entry->second.answer.presence == Presence::present ? 0 : 1;
  }
  return entry->second;
}

Api& ClusterLookup::api() const {
  window_.beforeWaiting();
  return cluster_.api;
}

KindAnswer ClusterLookup::kind(const KindQuery& query) { return resource(query).answer; }

std::string ClusterLookup::pathOf(const ObjectQuery& query) {
  return resource(query.kind).collection(query.ns) + "?fieldSelector=metadata.name%3D" +
         urlEncode(escapeSelectorValue(query.name));
}

std::vector<ObjectAnswer> ClusterLookup::find(const std::vector<ObjectQuery>& queries) {
  std::vector<ObjectAnswer> answers(queries.size());
  std::vector<std::size_t> quick;
  std::vector<std::size_t> fresh;
  for (std::size_t index = 0; index < queries.size(); ++index) {
    const ObjectQuery& query = queries[index];
    const KindAnswer& served = resource(query.kind).answer;
    if (served.presence != Presence::present) {
      answers[index] = {served.presence, served.why};
    } else if (resource(query.kind).plural.empty()) {
      answers[index] = {Presence::absent};
    } else if (query.freshness == Freshness::fresh || query.whole) {
      fresh.push_back(index);
    } else if (const auto hit = cluster_.owners.find(query.uid, pathOf(query), Clock::now()); hit.object) {
      answers[index] = {.presence = Presence::present, .object = hit.object};
    } else {
      (hit.changing ? fresh : quick).push_back(index);
    }
  }
  if (quick.size() + fresh.size() > kMaxSingleReads) {
    fresh.insert(fresh.end(), quick.begin(), quick.end());
    quick.clear();
    fresh = search(queries, fresh, answers);
  }
  // A consistent list can wait 100 ms for the API server's watch cache, which is asked first where it will do.
  read(queries, quick, Freshness::cached, answers);
  std::ranges::copy_if(quick, std::back_inserter(fresh), [&](std::size_t index) {
    return !answers[index].object || answers[index].object->self.uid != queries[index].uid;
  });
  read(queries, fresh, Freshness::fresh, answers);
  return answers;
}

std::vector<std::size_t> ClusterLookup::search(const std::vector<ObjectQuery>& queries,
                                               const std::vector<std::size_t>& positions,
                                               std::vector<ObjectAnswer>& answers) {
  using PositionsByName = std::map<std::string_view, std::vector<std::size_t>>;
  std::map<std::string, PositionsByName> byCollection;
  std::vector<std::size_t> left;
  for (const std::size_t position : positions) {
    const ObjectQuery& query = queries[position];
    (query.whole ? left : byCollection[resource(query.kind).collection(query.ns)][query.name]).push_back(position);
  }
  std::vector<NameSearch> searches;
  std::vector<const PositionsByName*> wanted;
  for (const auto& [collection, byName] : byCollection) {
    searches.push_back({collection});
    wanted.push_back(&byName);
    for (const auto& [name, asked] : byName) {
      searches.back().names.emplace(name);
    }
  }
  searchNames(api(), window_.deadline, searches, [&](std::size_t index, Value item) {
    for (const std::size_t position : wanted[index]->at(item["metadata"]["name"].text())) {
      answers[position] = {.presence = Presence::present,
                           .object = readObject(resource(queries[position].kind), item, false)};
    }
  });
  for (std::size_t index = 0; index < searches.size(); ++index) {
    for (const std::string& name : searches[index].names) {
      for (const std::size_t position : wanted[index]->at(name)) {
        if (searches[index].isComplete) {
          answers[position] = {Presence::absent};
        } else {
          left.push_back(position);
        }
      }
    }
  }
  return left;
}

void ClusterLookup::read(const std::vector<ObjectQuery>& queries, const std::vector<std::size_t>& positions,
                         Freshness freshness, std::vector<ObjectAnswer>& answers) {
  if (positions.empty()) {
    return;
  }
  std::vector<ApiRequest> requests;
  requests.reserve(positions.size());
  for (const std::size_t position : positions) {
    requests.push_back(
        {.path = pathOf(queries[position]) + (freshness == Freshness::cached ? "&resourceVersion=0" : ""),
         .metadataOnly = !queries[position].whole,
         .sharedSince = freshness == Freshness::cached ? window_.arrived - kSharedAge : window_.arrived});
  }
  const Instant requestedAt = Clock::now();
  const std::vector<ApiResponse> responses = api().send(std::move(requests), window_.deadline);
  for (std::size_t index = 0; index < positions.size(); ++index) {
    const ObjectQuery& query = queries[positions[index]];
    const ObjectAnswer& answer = answers[positions[index]] = interpret(query, responses[index]);
    if (answer.object && !query.whole) {
      cluster_.owners.add(pathOf(query), answer.object, requestedAt);
    }
  }
}

ObjectAnswer ClusterLookup::interpret(const ObjectQuery& query, const ApiResponse& response) {
  const ApiResource& served = resource(query.kind);
  if (!response.ok()) {
    // A missing object is an empty list. A 404 means that the resource itself has gone.
    if (response.status == 404) {
      cluster_.discovery.forget(served);
    }
    return {Presence::unknown, response.failure};
  }
  const Value list = response.body.root();
  const std::vector<Value> items = list["items"].items();
  // An aggregated API may ignore the selector, so the name is checked, and other objects prove nothing.
  const auto found = std::ranges::find_if(items, [&](Value item) {
    const Value metadata = item["metadata"];
    return metadata["name"].text() == query.name && !metadata["uid"].text().empty() &&
           metadata["namespace"].text() == (served.answer.namespaced ? query.ns : "");
  });
  if (found != items.end()) {
    return {.presence = Presence::present, .object = readObject(served, *found, query.whole)};
  }
  if (response.isList() && items.empty() && list["metadata"]["continue"].text().empty()) {
    return {Presence::absent};
  }
  cluster_.discovery.forget(served);
  return {Presence::unknown, "the API server's reply is not the list that was asked for"};
}

ObjectAnswer ClusterLookup::findAny(const ListQuery& query, const ObjectTest& test) {
  const ApiResource& served = resource(query.kind);
  if (served.answer.presence != Presence::present) {
    return {served.answer.presence, served.answer.why};
  }
  ObjectAnswer answer{Presence::absent};
  const std::string failure =
      listInPages([&](const ApiRequest& request) { return api().sendOne(request, window_.deadline); },
                  {.path = served.collection(query.ns) + "?labelSelector=" + urlEncode(query.selector.text()) + '&',
                   .metadataOnly = true},
                  [&](const Document&, Value item) {
                    if (auto object = readObject(served, item, false); query.selector.selects(item) && test(*object)) {
                      answer = {.presence = Presence::present, .object = std::move(object)};
                    }
                    return !answer.object;
                  });
  return failure.empty() ? answer : ObjectAnswer{Presence::unknown, failure};
}

ObjectAnswer ClusterLookup::permissionToDelete(const Write& write) {
  std::vector<std::string> groups;
  std::ranges::transform(write.user.groups, std::back_inserter(groups), jsonString);
  const std::string review = fmt::format(
      R"({{"apiVersion":"authorization.k8s.io/v1","kind":"SubjectAccessReview","spec":{{"user":{},"uid":{},"groups":[{}],)"
      R"("extra":{},"resourceAttributes":{{"verb":"delete","group":{},"version":{},"resource":{},"namespace":{},"name":{}}}}}}})",
      jsonString(write.user.name), jsonString(write.user.uid), join(groups, ","), write.user.extra.json(),
      jsonString(write.kind.group), jsonString(write.version), jsonString(write.resource), jsonString(write.ns),
      jsonString(write.name));
  const ApiResponse response =
      api().sendOne({"/apis/authorization.k8s.io/v1/subjectaccessreviews", review, "POST"}, window_.deadline);
  if (!response.ok()) {
    return {Presence::unknown, response.failure};
  }
  return {response.body.root()["status"]["allowed"].boolean().value_or(false) ? Presence::present : Presence::absent};
}

}  // namespace ownerguard
