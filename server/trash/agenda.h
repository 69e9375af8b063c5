#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/time.h"
#include "policies/trash/step.h"

namespace ownerguard {

// The volumes that a replica is to look at, and when. It is of bounded size: a volume that finds no room waits at the
// gate, or for the next sweep. Not thread-safe.
class Agenda {
 public:
  struct Item {
    std::string volume;
    Instant due;
    std::string deletion{};  // A TrashRecord, which is smallest as text.
    std::optional<Heard::Cause> cause{};
    std::optional<Instant> refusedAt{};  // When the gate first refused it, while it is not in the trash.
    Instant awaitedUntil{};              // What was heard is taken to have been refused if it has not happened by then.
    Clock::duration pause{};             // Before the last look.
  };

  // What it says of a volume that is here already is added to that, and replaces what is older.
  void add(Item item);
  // For an item that was taken. What has been added since is newer.
  void putBack(Item item);
  std::optional<Item> takeDue(Instant now);

  Instant nextDue() const { return order_.empty() ? Instant::max() : order_.begin()->first; }
  std::size_t waitingAtGate() const { return waiting_; }

 private:
  std::optional<Item> take(const std::string& volume);

  std::map<std::string, Item> items_;
  std::set<std::pair<Instant, std::string>> order_;
  std::size_t bytes_ = 0;
  std::size_t waiting_ = 0;
};

}  // namespace ownerguard
