#include "server/kube/discovery.h"

#include <algorithm>
#include <set>

#include "policies/model/text.h"

namespace ownerguard {
namespace {

constexpr std::chrono::seconds kPageLifetime{60};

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
    }
  }
  return lookalike;
}

}  // namespace

std::string ApiResource::collection(const std::string& ns) const {
  return root + (answer.namespaced && !ns.empty() ? "/namespaces/" + urlEncode(ns) : "") + '/' + urlEncode(plural);
}

Discovery::Page Discovery::readPage(const std::string& path, Value body, Instant requestedAt) {
  Page page{requestedAt};
  for (const Value group : body["groups"].items()) {
    group["versions"].forEachItem([&](Value version) { page.groupVersions.emplace(version["groupVersion"].text()); });
  }
  for (const Value version : body["versions"].items()) {
    const bool preferred = version["version"] == body["preferredVersion"]["version"];
    page.versions.insert(preferred ? page.versions.begin() : page.versions.end(), version["version"].string());
  }
  std::set<std::string_view> names;
  for (const Value resource : body["resources"].items()) {
    names.insert(resource["name"].text());
  }
  for (const Value resource : body["resources"].items()) {
    const std::string plural = resource["name"].string();
    if (plural.find('/') == std::string::npos) {
      const KindAnswer answer{.presence = Presence::present,
                              .namespaced = resource["namespaced"].boolean().value_or(false),
                              .hasStatusSubresource = names.contains(plural + "/status")};
      const std::vector<std::string> verbs = resource["verbs"].strings();
      page.resources.push_back({answer, body["groupVersion"].string(), resource["kind"].string(), path, plural,
                                resource["shortNames"].strings(),
                                std::ranges::count(verbs, "list") > 0 && std::ranges::count(verbs, "delete") > 0});
    }
  }
  return page;
}

ApiResource Discovery::resolve(const KindQuery& query, const Window& window) {
  // These go into a URL, and no API server serves any other spelling.
  if ((!query.group.empty() && !isDnsSubdomain(query.group)) ||
      (!query.version.empty() && !isDnsLabel(query.version))) {
    return without(Presence::absent);
  }
  ApiResource known = search(query, window, Freshness::cached);
  return known.answer.presence == Presence::absent ? search(query, window, Freshness::fresh) : known;
}

bool Discovery::isUnlisted(const KindQuery& query, const Window& window) {
  if (query.group.empty() || query.version.empty()) {
    return !query.version.empty() && query.version != "v1";
  }
  const std::shared_ptr<const Page> all = fetch("/apis", window, Freshness::fresh).page;
  return all && !all->groupVersions.empty() && !all->groupVersions.contains(query.group + '/' + query.version);
}

void Discovery::forget(const ApiResource& resource) {
  const std::lock_guard lock(mutex_);
  if (const auto* const slot = slots_.find(resource.root)) {
    (*slot)->page.reset();
  }
}

Discovery::Served Discovery::served(const KindQuery& query, const Window& window, Freshness freshness) {
  const std::string group = query.group.empty() ? "/api" : "/apis/" + query.group;
  std::vector<std::string> versions{query.version.empty() ? "v1" : query.version};
  if (query.version.empty() && !query.group.empty()) {
    const Fetched fetched = fetch(group, window, freshness);
    if (!fetched.page) {
      return {.failure = fetched.failure};
    }
    versions = fetched.page->versions;
  }
  Served result;
  for (const std::string& version : versions) {
    if (Fetched fetched = fetch(group + '/' + urlEncode(version), window, freshness); fetched.page) {
      result.pages.push_back(std::move(fetched.page));
    } else {
      result.failure = fetched.failure;
    }
  }
  return result;
}

ApiResource Discovery::search(const KindQuery& query, const Window& window, Freshness freshness) {
  const Served versions = served(query, window, freshness);
  for (const auto& page : versions.pages) {
    if (const auto found = findKind(page->resources, query.kind)) {
      return *found;
    }
  }
  return without(versions.failure.empty() ? Presence::absent : Presence::unknown, versions.failure);
}

Discovery::Fetched Discovery::fetch(const std::string& path, const Window& window, Freshness freshness) {
  const Instant oldest = freshness == Freshness::fresh ? window.arrived : window.arrived - kPageLifetime;
  std::unique_lock lock(mutex_);
  std::shared_ptr<Slot>& entry = slots_[path];
  entry = entry ? entry : std::make_shared<Slot>();
  const std::shared_ptr<Slot> slot = entry;
  const auto isRecent = [&] { return slot->page && slot->page->requestedAt >= oldest; };
  if (isRecent()) {
    return {slot->page};
  }
  // An old page still proves presence, so it stands in while another review renews it, or if that fails.
  const std::shared_ptr<const Page> fallback = freshness == Freshness::cached ? slot->page : nullptr;
  lock.unlock();
  window.beforeWaiting();
  const std::unique_lock fetching(slot->fetching, fallback ? Clock::now() : window.deadline);
  if (!fetching) {
    return {fallback, "discovery did not finish before the deadline"};
  }
  lock.lock();
  if (isRecent()) {
    return {slot->page};
  }
  const Instant now = Clock::now();
  if (limited_ && (!slot->rate.take(now) || !rate_.take(now))) {
    return {fallback, "discovery of " + path + " is at its rate limit" +
                          (slot->failure.empty() ? "" : " after: " + slot->failure)};
  }
  lock.unlock();
  const ApiResponse response = api_.sendOne({path}, window.deadline);
  const Value body = response.body.root();
  const bool readable =
      response.ok() && (body["resources"].isList() || body["versions"].isList() || body["groups"].isList());
  lock.lock();
  if (!readable && response.status != 404) {
    slot->failure = response.ok() ? "the reply to " + path + " is no discovery document" : response.failure;
    return {fallback, slot->failure};
  }
  slot->failure.clear();
  slot->page = std::make_shared<const Page>(readPage(path, readable ? body : Value(), now));
  return {slot->page};
}

}  // namespace ownerguard
