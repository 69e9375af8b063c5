#pragma once

#include <cstddef>
#include <list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace ownerguard {

// A map that forgets its least recently used entry when full, so that memory does not grow with the cluster.
// Not thread-safe. A pointer or reference to an entry lasts until the next insertion.
template <typename Entry>
class LruTable {
 public:
  explicit LruTable(std::size_t capacity) : capacity_(capacity) {}
  LruTable(const LruTable&) = delete;
  LruTable& operator=(const LruTable&) = delete;

  Entry* find(std::string_view key) {
    const auto found = index_.find(key);
    if (found == index_.end()) {
      return nullptr;
    }
    entries_.splice(entries_.begin(), entries_, found->second);
    return &found->second->second;
  }

  Entry& operator[](std::string_view key) {
    if (Entry* const entry = find(key)) {
      return *entry;
    }
    if (entries_.size() == capacity_) {
      index_.erase(entries_.back().first);
      entries_.pop_back();
    }
    entries_.emplace_front(key, Entry());
    index_.emplace(entries_.front().first, entries_.begin());
    return entries_.front().second;
  }

 private:
  using List = std::list<std::pair<std::string, Entry>>;

  std::size_t capacity_;
  List entries_;
  std::unordered_map<std::string_view, typename List::iterator> index_;
};

}  // namespace ownerguard
