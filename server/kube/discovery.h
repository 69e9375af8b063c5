#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "policies/model/lookup.h"
#include "server/kube/api.h"
#include "server/kube/token_bucket.h"
#include "server/lru_table.h"

namespace ownerguard {

// When a review arrived, and when its lookups must end.
struct Window {
  Instant arrived;
  Instant deadline;
  std::function<void()> beforeWaiting = [] {};  // Called ahead of anything that can block.
};

struct ApiResource {
  KindAnswer answer{};
  // Only where the kind is present.
  std::string apiVersion{};
  std::string kind{};
  std::string root{};    // Such as /apis/apps/v1.
  std::string plural{};  // Empty for a kind that can have no objects.

  std::vector<std::string> shortNames{};
  bool isStored = false;  // It can be listed and deleted, unlike a review or a metric.

  // The collection in `ns`; the whole cluster's where that is empty or the kind has no namespaces.
  std::string collection(const std::string& ns) const;
};

// Maps kinds to resources. It reads one group version at a time, when a review first needs it, so a broken
// aggregated API affects only its own kinds. Thread-safe.
class Discovery {
 public:
  enum class Rate { limited, unlimited };

  // One discovery document: all groups, a group's versions, or a version's resources. Empty where it is not served.
  struct Page {
    Instant requestedAt{};
    std::set<std::string> groupVersions{};
    std::vector<std::string> versions{};
    std::vector<ApiResource> resources{};
  };

  struct Served {
    std::vector<std::shared_ptr<const Page>> pages{};  // The preferred version first.
    std::string failure{};                             // Set where some are missing.
  };

  Discovery(Api& api, Rate rate) : api_(api), limited_(rate == Rate::limited) {}

  // The resources of the query's version, or of every version of its group. Its kind plays no part.
  Served served(const KindQuery& query, const Window& window, Freshness freshness);

  // A kind is absent only by a read made after the review arrived. Where the rate limit forbids one, it is unknown.
  ApiResource resolve(const KindQuery& query, const Window& window);

  // Whether a fresh list of all groups lacks the query's version. One read answers for any number of them.
  bool isUnlisted(const KindQuery& query, const Window& window);

  // For when the API server contradicts what is cached.
  void forget(const ApiResource& resource);

 private:
  struct Slot {
    std::timed_mutex fetching;  // Held during a request, so that concurrent reviews share it.
    std::shared_ptr<const Page> page;
    std::string failure;  // Of the last request.
    TokenBucket rate{10, std::chrono::milliseconds(500)};
  };

  struct Fetched {
    std::shared_ptr<const Page> page{};
    std::string failure{};
  };

  static Page readPage(const std::string& path, Value body, Instant requestedAt);

  ApiResource search(const KindQuery& query, const Window& window, Freshness freshness);
  Fetched fetch(const std::string& path, const Window& window, Freshness freshness);

  Api& api_;
  bool limited_;
  std::mutex mutex_;  // Guards the table, the rates and each slot's page.
  LruTable<std::shared_ptr<Slot>> slots_{2048};
  TokenBucket rate_{200, std::chrono::milliseconds(50)};
};

}  // namespace ownerguard
