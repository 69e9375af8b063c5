#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "server/kube/api.h"

namespace ownerguard {

// Many names that are wanted from one collection.
struct NameSearch {
  std::string collection{};
  std::set<std::string, std::less<>> names{};  // Those not found so far.
  bool isComplete = false;                     // The whole collection was read, so they do not exist.
};

// Reads the collections side by side, consistently and page by page, and calls `found` with each wanted item. It gives
// up on one that fails, or that is so large that asking for each name would cost less.
void searchNames(Api& api, Instant deadline, std::vector<NameSearch>& searches,
                 const std::function<void(std::size_t search, Value item)>& found);

}  // namespace ownerguard
