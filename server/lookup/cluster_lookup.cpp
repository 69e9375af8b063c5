#include "server/lookup/cluster_lookup.h"

#include <algorithm>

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

std::vector<ApiResource> ClusterLookup::resourcesFor(const ListQuery& query, std::string& failure) {
  if (query.ifKnown && cluster_.discovery.served({query.kind.group}, window_, Freshness::cached).versions.empty()) {
    return {};
  }
  if (query.kind.kind != "*") {
    const ApiResource& served = resource(query.kind);
    failure = served.answer.presence == Presence::unknown ? served.answer.why : "";
    return std::vector(served.answer.plural.empty() ? 0 : 1, served);
  }
  std::vector<ApiResource> all = cluster_.discovery.stored(
      query.kind.group, window_, [&](const std::string&, const std::string& why) { failure = why; });
  std::erase_if(all,
                [&](const ApiResource& one) { return one.isEvent() || (!query.ns.empty() && !one.answer.namespaced); });
  return all;
}

std::vector<std::string> ClusterLookup::list(const std::vector<ListQuery>& queries, const ListVisitor& visit) {
  struct Open {
    std::size_t query;
    ApiResource resource;
    PagedList pages;
  };
  std::vector<std::string> failures(queries.size());
  std::vector<Open> open;
  for (std::size_t index = 0; index < queries.size(); ++index) {
    const ListQuery& query = queries[index];
    // At version 0 the watch cache answers on any Kubernetes, but ignores the limit. That suits a selector's few.
    const char* const cached = query.selector.requirements.empty()
                                   ? "&resourceVersionMatch=NotOlderThan&resourceVersion=1"
                                   : "&resourceVersion=0";
    for (ApiResource& one : resourcesFor(query, failures[index])) {
      PagedList pages({.path = one.collection(query.ns) + "?labelSelector=" + urlEncode(query.selector.text()) + '&',
                       .form = query.whole ? Form::whole : Form::metadataList,
                       .sharedSince = window_.arrived},
                      query.freshness == Freshness::cached ? cached : "");
      open.push_back({index, std::move(one), std::move(pages)});
    }
  }

  std::vector<bool> isWanted(queries.size(), true);
  while (!open.empty()) {
    std::vector<ApiRequest> requests;
    std::ranges::transform(open, std::back_inserter(requests), [](const Open& one) { return one.pages.next(); });
    const std::vector<ApiResponse> responses = api().send(requests, window_.deadline);
    for (auto response = responses.begin(); Open& one : open) {
      one.pages.take(*response, [&](Value item) {
        isWanted[one.query] =
            isWanted[one.query] &&
            (!queries[one.query].selector.selects(item) ||
             visit(one.query, readStoredObject(one.resource.apiVersion, one.resource.kind, item), item));
        return static_cast<bool>(isWanted[one.query]);
      });
      // A kind that has just gone has no objects.
      if (response++->status == 404) {
        cluster_.discovery.forget(one.resource);
      } else if (!one.pages.failure().empty()) {
        failures[one.query] = one.pages.failure();
      }
    }
    std::erase_if(open, [](const Open& one) { return one.pages.isDone(); });
  }
  return failures;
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
