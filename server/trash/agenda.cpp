#include "server/trash/agenda.h"

#include <algorithm>

namespace ownerguard {
namespace {

constexpr std::size_t kMaxAgendaBytes = 32UL << 20U;

std::size_t bytesOf(const Agenda::Item& item) {
  constexpr std::size_t kOverhead = 512;
  return kOverhead + (3 * item.volume.size()) + item.deletion.size() +
         (item.cause ? item.cause->claimUid.size() + item.cause->user.size() + item.cause->object.size() : 0);
}

}  // namespace

std::optional<Agenda::Item> Agenda::take(const std::string& volume) {
  auto node = items_.extract(volume);
  if (node.empty()) {
    return {};
  }
  Item& item = node.mapped();
  order_.erase({item.due, item.volume});
  bytes_ -= bytesOf(item);
  waiting_ -= item.refusedAt ? 1 : 0;
  return std::move(item);
}

void Agenda::add(Item item) {
  if (bytes_ + bytesOf(item) > kMaxAgendaBytes) {
    return;
  }
  if (std::optional<Item> older = take(item.volume)) {
    item.due = std::min(item.due, older->due);
    item.awaitedUntil = std::max(item.awaitedUntil, older->awaitedUntil);
    item.refusedAt = older->refusedAt ? older->refusedAt : item.refusedAt;
    item.cause = item.cause ? item.cause : older->cause;
    if (item.deletion.empty()) {
      item.deletion = std::move(older->deletion);
    }
  }
  order_.emplace(item.due, item.volume);
  bytes_ += bytesOf(item);
  waiting_ += item.refusedAt ? 1 : 0;
  const std::string volume = item.volume;
  items_.emplace(volume, std::move(item));
}

void Agenda::putBack(Item item) {
  std::optional<Item> newer = take(item.volume);
  add(std::move(item));
  if (newer) {
    add(std::move(*newer));
  }
}

std::optional<Agenda::Item> Agenda::takeDue(Instant now) {
  return nextDue() <= now ? take(std::string(order_.begin()->second)) : std::nullopt;
}

}  // namespace ownerguard
