#include "server/lookup/cluster_lookup.h"

#include "base/json.h"

namespace ownerguard {

const ApiResource& ClusterLookup::resource(const KindQuery& query) {
  const auto [entry, added] = resources_.try_emplace(query);
  if (added) {
    entry->second = cluster_.discovery.resolve(query, window_);
  }
  return entry->second;
}

Api& ClusterLookup::api() const {
  window_.beforeWaiting();
  return cluster_.api;
}

KindAnswer ClusterLookup::kind(const KindQuery& query) { return resource(query).answer; }

std::vector<ObjectAnswer> ClusterLookup::find(const std::vector<ObjectQuery>& queries) {
  std::vector<ObjectAnswer> answers(queries.size());
  ObjectReads quick;
  ObjectReads fresh;
  for (std::size_t index = 0; index < queries.size(); ++index) {
    const ObjectQuery& query = queries[index];
    const ApiResource& served = resource(query.kind);
    ObjectRead read{&served, served.answer.namespaced ? query.ns : "", &query, &answers[index]};
    if (served.answer.presence != Presence::present) {
      answers[index] = {served.answer.presence, served.answer.why};
    } else if (served.answer.plural.empty()) {
      answers[index] = {Presence::absent};
    } else if (query.freshness == Freshness::fresh || query.whole) {
      fresh.push_back(std::move(read));
    } else if (const auto hit = cluster_.owners.find(query.uid, read.listPath(), Clock::now()); hit.object) {
      answers[index] = {.presence = Presence::present, .object = hit.object};
    } else {
      (hit.changing ? fresh : quick).push_back(std::move(read));
    }
  }
  ObjectReads all = quick;
  all.insert(all.end(), fresh.begin(), fresh.end());
  if (all.empty()) {
    return answers;
  }
  window_.beforeWaiting();
  const Instant requestedAt = Clock::now();
  if (all.size() <= ObjectReader::kMaxSingleReads) {
    cluster_.reader.readCached(quick, window_);
  }
  fresh.insert(fresh.end(), quick.begin(), quick.end());
  cluster_.reader.readFresh(std::move(fresh), window_);
  for (const ObjectRead& read : all) {
    if (read.answer->object && !read.query->whole) {
      cluster_.owners.add(read.listPath(), read.answer->object, requestedAt);
    }
  }
  return answers;
}

ObjectAnswer ClusterLookup::findAny(const ListQuery& query, const ObjectTest& test) {
  const ApiResource& served = resource(query.kind);
  if (served.answer.presence != Presence::present) {
    return {served.answer.presence, served.answer.why};
  }
  ObjectAnswer answer{Presence::absent};
  const std::string failure = listInPages(
      [&](const ApiRequest& request) { return api().sendOne(request, window_.deadline); },
      {.path = served.collection(query.ns) + "?labelSelector=" + urlEncode(query.selector.text()) + '&',
       .form = Form::metadataList,
       .sharedSince = window_.arrived},
      [&](const Document&, Value item) {
        if (auto object = storedObjectOf(served, item, false); query.selector.selects(item) && test(*object)) {
          answer = {.presence = Presence::present, .object = std::move(object)};
        }
        return !answer.object;
      });
  return failure.empty() ? answer : ObjectAnswer{Presence::unknown, failure};
}

ObjectAnswer ClusterLookup::permissionToDelete(const Write& write) {
  const Json action{{"verb", "delete"},           {"group", write.kind.group}, {"version", write.version},
                    {"resource", write.resource}, {"namespace", write.ns},     {"name", write.name}};
  const User& user = write.user;
  const Json spec{{"user", user.name},
                  {"uid", user.uid},
                  {"groups", user.groups},
                  {"extra", jsonOf(user.extra)},
                  {"resourceAttributes", action}};
  const std::string review =
      textOf({{"apiVersion", "authorization.k8s.io/v1"}, {"kind", "SubjectAccessReview"}, {"spec", spec}});
  const ApiResponse response =
      api().sendOne({"/apis/authorization.k8s.io/v1/subjectaccessreviews", review, "POST"}, window_.deadline);
  if (!response.ok()) {
    return {Presence::unknown, response.failure};
  }
  return {response.body.root()["status"]["allowed"].boolean().value_or(false) ? Presence::present : Presence::absent};
}

}  // namespace ownerguard
