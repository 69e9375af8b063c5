#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "policies/model/managed_fields.h"
#include "server/offline/report.h"

namespace ownerguard {

// What a guard has seen, or all the guards of a run together.
struct Journal {
  static constexpr std::size_t kMaxEntries = 10'000;

  struct Key {
    std::string rule;
    Mode mode;
    Subject subject;
    Writer writer;

    auto operator<=>(const Key&) const = default;
  };
  struct Entry {
    std::string message{};  // The first one's.
    bool isNotice = false;
    std::size_t count = 0;
  };

  std::map<Key, Entry> findings{};
  std::set<Unchecked> unchecked{};
  std::size_t controlPlanes = 0;
  std::size_t writes = 0;
  std::size_t injectedConflicts = 0;
  std::set<std::string> injectedKinds{};  // As the user named them.
  std::set<std::string> errors{};         // Of guards that did not start.
  bool isIncomplete = false;              // A guard ended without writing its journal.

  void add(Key key, Entry entry);
  void add(const Finding& finding, Subject subject, Writer writer);
  std::size_t faults() const;

  // Each guard has a file, named for its process, that stays empty until it has stopped.
  static std::filesystem::path pathOf(const std::filesystem::path& directory, pid_t guard);
  static Journal loadAll(const std::filesystem::path& directory);
  std::string json() const;
};

// Every message ends in a sentence that says what to do.
struct Advice {
  std::string problem;
  std::string fix;
};
Advice adviceIn(const std::string& message);

}  // namespace ownerguard
