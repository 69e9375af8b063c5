#include "server/kube/discovery.h"

#include <algorithm>

#include "base/input_error.h"
#include "base/text.h"

namespace ownerguard {
namespace {

constexpr std::chrono::seconds kPageLifetime{60};
const std::string kAllGroups = "/apis";
// The API server puts this label on the APIServices of what it serves itself.
const std::string kAggregatedApis =
    "/apis/apiregistration.k8s.io/v1/"
    "apiservices?labelSelector=%21kube-aggregator.kubernetes.io%2Fautomanaged&resourceVersion=0";

std::string rootOf(const std::string& apiVersion) {
  return (apiVersion.find('/') == std::string::npos ? "/api/" : "/apis/") + apiVersion;
}

ApiResource without(Presence presence, std::string why = "") { return {{presence, std::move(why)}}; }

// As the garbage collector does it. It takes a kind in lower case for the right one. It also maps `SecretList` to a
// resource that does not exist, takes the 404 for a missing owner, and deletes the dependent.
std::optional<ApiResource> findKind(const std::vector<ApiResource>& resources, const std::string& kind) {
  std::optional<ApiResource> lookalike;
  for (const ApiResource& resource : resources) {
    if (kind == resource.kind) {
      return resource;
    }
    if (kind.size() == resource.kind.size() && kind == lowerCase(resource.kind)) {
      lookalike = resource;
    } else if (kind.ends_with("List") && kind == resource.kind + "List") {
      lookalike = ApiResource{resource.answer};
      lookalike->answer.plural.clear();
    }
  }
  return lookalike;
}

// From either form of discovery. The aggregated one nests subresources, and the other lists them as `plural/name`.
Discovery::Resources readResources(Value list, const std::string& apiVersion, Instant requestedAt) {
  std::set<std::string_view> names;
  list.forEachItem([&](Value entry) { names.insert(entry["name"].text()); });
  const auto isStatus = [](Value subresource) { return subresource["subresource"].text() == "status"; };
  auto resources = std::make_shared<std::vector<ApiResource>>();
  for (const Value entry : list.items()) {
    const bool isAggregated = entry["resource"].isSet();
    const std::string plural = entry[isAggregated ? "resource" : "name"].string();
    const std::string kind = (isAggregated ? entry["responseKind"] : entry)["kind"].string();
    if (plural.find('/') != std::string::npos || kind.empty()) {
      continue;
    }
    const KindAnswer answer{.presence = Presence::present,
                            .namespaced = entry["namespaced"].boolean().value_or(entry["scope"].text() == "Namespaced"),
                            .hasStatusSubresource = names.contains(plural + "/status") ||
                                                    std::ranges::any_of(entry["subresources"].items(), isStatus),
                            .plural = plural,
                            .spelling = kind};
    const std::vector<std::string> verbs = entry["verbs"].strings();
    resources->push_back({answer, apiVersion, kind, entry["shortNames"].strings(),
                          std::ranges::count(verbs, "list") > 0 && std::ranges::count(verbs, "delete") > 0,
                          requestedAt});
  }
  return resources;
}

}  // namespace

std::string ApiResource::collection(const std::string& ns) const {
  return rootOf(apiVersion) + (answer.namespaced && !ns.empty() ? "/namespaces/" + urlEncode(ns) : "") + '/' +
         urlEncode(answer.plural);
}

std::optional<Discovery::Page> Discovery::readPage(const std::string& path, const ApiResponse& response,
                                                   Instant requestedAt) {
  const Value body = response.body.root();
  Page page;
  if (path == kAggregatedApis) {
    for (const Value service : body["items"].items()) {
      if (const Value spec = service["spec"]; spec["service"].isSet()) {
        page.aggregated.insert(spec["group"].string() + '/' + spec["version"].string());
      }
    }
    return response.isList() ? std::optional(page) : std::nullopt;
  }
  if (path != kAllGroups) {
    page.resources = readResources(body["resources"], body["groupVersion"].string(), requestedAt);
    return (response.ok() && body["resources"].isList()) || response.status == 404 ? std::optional(page) : std::nullopt;
  }
  const bool isAggregated = body["kind"].text() == "APIGroupDiscoveryList";
  for (const Value group : body[isAggregated ? "items" : "groups"].items()) {
    const std::string& name = page.groups.emplace_back((isAggregated ? group["metadata"] : group)["name"].string());
    std::vector<Page::Version>& versions = page.versionsByGroup[name];
    for (const Value version : group["versions"].items()) {
      Page::Version entry{version["version"].string(), nullptr};
      if (isAggregated && version["freshness"].text() != "Stale") {
        entry.resources = readResources(version["resources"], name + '/' + entry.name, requestedAt);
      }
      const bool preferred = version["version"] == group["preferredVersion"]["version"];
      versions.insert(preferred ? versions.begin() : versions.end(), std::move(entry));
    }
  }
  return response.ok() && !page.groups.empty() ? std::optional(std::move(page)) : std::nullopt;
}

std::vector<std::string> Discovery::groups(const Window& window) {
  const Fetched all = fetch(kAllGroups, window, Freshness::cached);
  if (!all.page) {
    throw InputError(all.failure);
  }
  std::vector<std::string> names = all.page->groups;
  names.emplace(names.begin());
  return names;
}

std::vector<ApiResource> Discovery::stored(
    const std::string& group, const Window& window,
    const std::function<void(const std::string&, const std::string&)>& onFailure) {
  std::vector<std::string> names{group == "*" ? "" : group};
  // Afresh, as a kind that was installed a moment ago may have objects already.
  if (const Fetched all = fetch(kAllGroups, window, window.arrived, true); !all.page) {
    onFailure(group, all.failure);
  } else if (group == "*") {
    names.insert(names.end(), all.page->groups.begin(), all.page->groups.end());
  }
  std::vector<ApiResource> resources;
  for (const std::string& name : names) {
    const Served found = served({name}, window, Freshness::cached);
    if (!found.failure.empty()) {
      onFailure(name, found.failure);
    }
    std::set<std::string> kinds;
    for (const Resources& version : found.versions) {
      std::ranges::copy_if(*version, std::back_inserter(resources), [&](const ApiResource& resource) {
        return resource.isStored && kinds.insert(resource.kind).second;
      });
    }
  }
  return resources;
}

ApiResource Discovery::resolve(const KindQuery& query, const Window& window) {
  ApiResource known = search(query, window, Freshness::cached);
  return known.answer.presence == Presence::absent ? search(query, window, Freshness::fresh) : known;
}

std::string Discovery::whyListsMayHide(const ApiResource& resource, const Window& window) {
  if (matchesAny(builtInGroups(), OwnerReference{resource.apiVersion}.group())) {
    return "";
  }
  // An aggregated API has its APIService before it can be discovered.
  const Fetched apis = fetch(kAggregatedApis, window, resource.discoveredAt, false);
  if (!apis.page) {
    return "an empty list proves nothing unless APIServices can be listed: " + apis.failure;
  }
  return apis.page->aggregated.contains(resource.apiVersion)
             ? "an aggregated API may hide objects from a list; grant `get` on " + resource.answer.plural
             : "";
}

void Discovery::forget(const ApiResource& resource) {
  const Lock lock(mutex_);
  for (const std::string& path : {kAllGroups, rootOf(resource.apiVersion)}) {
    if (const auto* const slot = slots_.find(path)) {
      (*slot)->requestedAt = Instant::min();
    }
  }
}

Discovery::Served Discovery::served(const KindQuery& query, const Window& window, Freshness freshness) {
  static const std::vector<Page::Version> kCore{{"v1", nullptr}};
  const std::vector<Page::Version>* versions = &kCore;
  Fetched all;
  if (!query.group.empty()) {
    all = fetch(kAllGroups, window, freshness);
    if (!all.page || !all.page->versionsByGroup.contains(query.group)) {
      return {.failure = all.page ? "" : all.failure};
    }
    versions = &all.page->versionsByGroup.at(query.group);
  }
  Served result;
  for (const auto& [name, resources] : *versions) {
    if (!query.version.empty() && query.version != name) {
      continue;
    }
    if (resources) {
      result.versions.push_back(resources);
    } else if (const Fetched own =
                   fetch(rootOf(query.group.empty() ? name : query.group + '/' + name), window, freshness);
               own.page) {
      result.versions.push_back(own.page->resources);
    } else {
      result.failure = own.failure;
    }
  }
  return result;
}

ApiResource Discovery::search(const KindQuery& query, const Window& window, Freshness freshness) {
  const Served found = served(query, window, freshness);
  for (const Resources& resources : found.versions) {
    if (auto resource = findKind(*resources, query.kind)) {
      return std::move(*resource);
    }
  }
  return without(found.failure.empty() ? Presence::absent : Presence::unknown, found.failure);
}

Discovery::Fetched Discovery::fetch(const std::string& path, const Window& window, Freshness freshness) {
  // An old page still proves presence, so it stands in while another review renews it, or if that fails.
  const bool isFresh = freshness == Freshness::fresh;
  return fetch(path, window, isFresh ? window.arrived : window.arrived - kPageLifetime, !isFresh);
}

Discovery::Fetched Discovery::fetch(const std::string& path, const Window& window, Instant oldest, bool mayStandIn) {
  Lock lock(mutex_);
  std::shared_ptr<Slot>& entry = slots_[path];
  entry = entry ? entry : std::make_shared<Slot>();
  const std::shared_ptr<Slot> slot = entry;
  const auto isRecent = [&] { return slot->page && slot->requestedAt >= oldest; };
  if (isRecent()) {
    return {slot->page};
  }
  const std::shared_ptr<const Page> standIn = mayStandIn ? slot->page : nullptr;
  lock.unlock();
  window.beforeWaiting();
  const std::unique_lock fetching(slot->fetching, standIn ? Clock::now() : window.deadline);
  if (!fetching) {
    return {standIn, "discovery did not finish before the deadline"};
  }
  lock.lock();
  if (isRecent()) {
    return {slot->page};
  }
  const Instant now = Clock::now();
  if (limited_ && !slot->rate.take(now)) {
    return {standIn, "discovery of " + path + " is at its rate limit" +
                         (slot->failure.empty() ? "" : " after: " + slot->failure)};
  }
  lock.unlock();
  const ApiResponse response = api_.sendOne(
      {.path = path, .form = path == kAllGroups ? Form::discovery : Form::whole, .maxReplyBytes = 64UL << 20U},
      window.deadline);
  std::optional<Page> page = readPage(path, response, now);
  const std::size_t digest = std::hash<std::string>()(response.body.root().json());
  lock.lock();
  if (!page) {
    slot->failure = response.ok() ? "the reply to " + path + " is no discovery document" : response.failure;
    return {standIn, slot->failure};
  }
  // The limit is for kinds that never come. It must not hide new ones, however quickly they are installed.
  if (std::exchange(slot->digest, digest) != digest) {
    slot->rate.refill();
  }
  slot->failure.clear();
  slot->requestedAt = now;
  slot->page = std::make_shared<const Page>(std::move(*page));
  return {slot->page};
}

}  // namespace ownerguard
