#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/lru_table.h"
#include "base/mutex.h"
#include "base/token_bucket.h"
#include "policies/model/lookup.h"
#include "server/kube/api.h"

namespace ownerguard {

// When a review arrived, and when its lookups must end.
struct Window {
  Instant arrived;
  Instant deadline;
  std::function<void()> beforeWaiting = [] {};  // Called ahead of anything that can block.
};

struct ApiResource {
  KindAnswer answer{};  // Its plural is empty for a kind that can have no objects.
  // Only where the kind is present.
  std::string apiVersion{};
  std::string kind{};
  std::vector<std::string> shortNames{};
  bool isStored = false;  // It can be listed and deleted, unlike a review or a metric.
  Instant discoveredAt{};

  // Events are many, expire by themselves, and the garbage collector ignores them.
  bool isEvent() const { return kind == "Event" && (apiVersion == "v1" || apiVersion.starts_with("events.k8s.io/")); }
  // The collection in `ns`; the whole cluster's where that is empty or the kind has no namespaces.
  std::string collection(const std::string& ns) const;
};

// Maps kinds to resources. One request describes all groups but the core one. A version that it leaves undescribed is
// read by itself, so a broken aggregated API affects only its own kinds. Thread-safe.
class Discovery {
 public:
  enum class Rate { limited, unlimited };
  using Resources = std::shared_ptr<const std::vector<ApiResource>>;

  struct Served {
    std::vector<Resources> versions{};  // The preferred one first.
    std::string failure{};              // Set where some are missing.
  };

  Discovery(Api& api, Rate rate) : api_(api), limited_(rate == Rate::limited) {}

  // In the API server's order, with the core group first. Throws InputError where it does not answer.
  std::vector<std::string> groups(const Window& window);

  // The resources of the query's version, or of every version of its group. Its kind plays no part.
  Served served(const KindQuery& query, const Window& window, Freshness freshness);

  // Each kind of the group, or of all for `*`, that is stored and can be listed, in its preferred version.
  std::vector<ApiResource> stored(
      const std::string& group, const Window& window,
      const std::function<void(const std::string& group, const std::string& why)>& onFailure);
  // A kind is absent only by a read made after the review arrived. Where the rate limit forbids one, it is unknown.
  ApiResource resolve(const KindQuery& query, const Window& window);

  // Why a list of the resource may lack objects that exist, or "". An aggregated API may show each caller only its own.
  std::string whyListsMayHide(const ApiResource& resource, const Window& window);

  // For when the API server contradicts what is cached.
  void forget(const ApiResource& resource);

 private:
  // One document: all groups, one version's resources, or the aggregated APIs.
  struct Page {
    struct Version {
      std::string name;
      Resources resources;  // Null where it has to be read by itself.
    };

    std::vector<std::string> groups{};
    std::map<std::string, std::vector<Version>, std::less<>> versionsByGroup{};
    Resources resources{};
    std::set<std::string> aggregated{};  // By apiVersion.
  };

  struct Slot {
    std::timed_mutex fetching;  // Held during a request, so that concurrent reviews share it.
    std::shared_ptr<const Page> page;
    Instant requestedAt;
    std::size_t digest = 0;
    std::string failure;  // Of the last request.
    TokenBucket rate{30, std::chrono::milliseconds(200)};
  };

  struct Fetched {
    std::shared_ptr<const Page> page{};
    std::string failure{};
  };

  static std::optional<Page> readPage(const std::string& path, const ApiResponse& response, Instant requestedAt);

  ApiResource search(const KindQuery& query, const Window& window, Freshness freshness);
  Fetched fetch(const std::string& path, const Window& window, Freshness freshness);
  // A page that was requested no earlier than `oldest`; or an older one, if that may stand in.
  Fetched fetch(const std::string& path, const Window& window, Instant oldest, bool mayStandIn);

  Api& api_;
  bool limited_;
  Mutex mutex_;  // Also guards all of a slot but its own mutex.
  LruTable<std::shared_ptr<Slot>> slots_ GUARDED_BY(mutex_){2048};
};

}  // namespace ownerguard
