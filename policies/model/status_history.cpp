#include "policies/model/status_history.h"

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

constexpr std::size_t kMaxWriters = 3;
constexpr int kRefusals = 3;
constexpr std::chrono::seconds kRefusalSpan{10};
constexpr std::chrono::minutes kLeniency{10};

void remember(const Writer& writer, std::vector<Writer>& writers) {
  Writer shortened{printable(writer.user), printable(writer.manager)};
  if (writers.size() < kMaxWriters && std::ranges::count(writers, shortened) == 0) {
    writers.push_back(std::move(shortened));
  }
}

}  // namespace

std::optional<StatusHistory::Loop> StatusHistory::note(const Write& write) {
  const Value stored = write.oldObject["metadata"];
  if (write.dryRun || !stored.isSet()) {
    return {};
  }
  const std::uint64_t from = write.oldObject["status"].digest();
  const std::uint64_t to = write.object["status"].digest();
  // With no status subresource, the status itself counts up the generation.
  const auto generation = write.subresource.empty() ? std::nullopt : stored["generation"].integer();
  const std::int64_t version =
      write.origin == Origin::review ? parseInteger(stored["resourceVersion"].text()).value_or(0) : 0;
  const Instant now = clock_();

  Lock lock(mutex_);
  Record& record = records_[write.uid()];
  if (record.generation != generation) {
    record = {.generation = generation};  // To follow a new spec is progress, wherever it leads.
  }
  const bool isIdle = from == to || std::ranges::count(record.left, to) > 0;
  // Of all the writes over one version at most one is stored, and the API server may ask about each more than once.
  if (version == 0 || version > record.version) {
    record.version = version;
    if (from != to) {
      std::shift_right(record.left.begin(), record.left.end(), 1);
      record.left.front() = from;
    }
    if (isIdle) {
      record.idleWrites.add(now);
    }
  }
  if (!isIdle) {
    return {};
  }
  // Telling the writer takes a walk through managedFields, which most objects are spared.
  if (!record.idleWrites.has(Burst::kSize / 2, now)) {
    record.writers.clear();
    return {};
  }
  lock.unlock();
  const Writer writer = Writer::of(write);
  lock.lock();
  Record& same = records_[write.uid()];
  remember(writer, same.writers);
  if (!same.idleWrites.isFull(now)) {
    return {};
  }
  return Loop{same.writers, from != to, same.idleWrites.isNews(now)};
}

bool StatusHistory::countRefusal(const Write& write) {
  // Not the resourceVersion, which a write to the spec or the metadata moves too.
  const std::size_t storedStatus = std::hash<std::string>()(write.oldObject["status"].json());
  const Instant now = clock_();
  const Lock lock(mutex_);
  Refusals& kept = refusals_[write.uid()];
  Refusals scratch = kept;
  Refusals& refusals = write.dryRun ? scratch : kept;
  if (now < refusals.lenientUntil) {
    return false;
  }
  if (refusals.count == 0 || refusals.storedStatus != storedStatus) {
    refusals = {.storedStatus = storedStatus, .first = now};
  }
  if (refusals.count >= kRefusals && now - refusals.first >= kRefusalSpan) {
    refusals = {.lenientUntil = now + kLeniency};
    return false;
  }
  ++refusals.count;
  return true;
}

}  // namespace ownerguard
