#include "server/config/cluster_policies.h"

#include <fmt/format.h>

#include <algorithm>

namespace ownerguard {

PolicyListing PolicyListing::read(Api& api, Clock::duration timeLimit) {
  const std::string root = fmt::format("/apis/{}/v1", kOwnGroup);
  // Anyone may ask this, whereas a list that is not permitted is refused even if the kind is not served.
  const ApiResponse served = api.sendOne({root}, Clock::now() + timeLimit);
  if (!served.ok()) {
    return {.failure = served.status == 404 ? "" : served.failure};
  }
  PolicyListing listing;
  for (const OwnKind& own : kOwnKinds) {
    const auto isThis = [&](Value resource) { return resource["name"].text() == own.plural; };
    if (std::ranges::none_of(served.body.root()["resources"].items(), isThis)) {
      continue;
    }
    const std::string collection = root + '/' + own.plural;
    PagedList pages({collection + '?'});
    while (!pages.isDone()) {
      const ApiResponse page = api.sendOne(pages.next(), Clock::now() + timeLimit);
      pages.take(page, [&](Value object) {
        listing.items.push_back({page.body, object, collection + '/' + urlEncode(object["metadata"]["name"].text())});
        return true;
      });
    }
    if (!pages.failure().empty()) {
      return {.failure = pages.failure()};
    }
  }
  return listing;
}

std::shared_ptr<const PolicyObjects> PolicyListing::load(std::shared_ptr<const PolicyObjects> earlier) const {
  std::vector<Value> objects;
  std::ranges::transform(items, std::back_inserter(objects), &Item::object);
  if (!failure.empty() || (earlier && std::ranges::equal(objects, earlier->texts(), {}, PolicyObjects::textOf))) {
    return earlier;
  }
  return std::make_shared<const PolicyObjects>(std::move(objects));
}

}  // namespace ownerguard
