#include "server/lookup/summary_cache.h"

#include <doctest/doctest.h>

namespace ownerguard::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a summary lasts two seconds, and not beyond a new owner of a claim or of what lies above one") {
  const Instant start = Clock::now();
  const auto writeOf = [](const char* kind, const Document& object) {
    return Write{.operation = Operation::update, .kind = {"", kind}, .ns = "db", .object = object.root()};
  };
  const Document above = Document::parse(R"({"metadata":{"uid":"above"}})");
  const Document unrelated = Document::parse(R"({"metadata":{"uid":"unrelated"}})");
  AncestorSummary summary;
  summary.add("above");
  SummaryCache cache;
  cache.add("db", summary, start, start);
  cache.noteNewOwner(writeOf("ConfigMap", unrelated), start);
  CHECK(cache.find("db", start + 1s) != nullptr);
  CHECK(cache.find("db", start + 3s) == nullptr);

  for (const Write& write : {writeOf("ConfigMap", above), writeOf("PersistentVolumeClaim", unrelated)}) {
    SummaryCache changed;
    changed.add("db", summary, start, start);
    changed.noteNewOwner(write, start);
    CHECK(changed.find("db", start) == nullptr);
    // The write may not have been stored when this one was made.
    changed.add("db", summary, start + 10ms, start + 20ms);
    CHECK(changed.find("db", start + 20ms) == nullptr);
  }
}

}  // namespace
}  // namespace ownerguard::test
