#pragma once

#include <map>
#include <ostream>
#include <string>

#include "base/files.h"
#include "server/report/report.h"

namespace ownerguard {

// The denials and repairs in a server's log, made or would-be. Its memory grows with the groups, not with the log.
class LogSummary {
 public:
  // Skips the lines that are not ours. Throws InputError.
  void read(TextStream& log);

  std::size_t ownLines() const { return ownLines_; }
  void printText(std::ostream& out) const;
  void printJson(std::ostream& out) const;

 private:
  struct Key {
    std::string rule;
    std::string ns;
    std::string kind;
    std::string user;

    auto operator<=>(const Key&) const = default;
  };
  struct Group {
    std::string example{};
    std::size_t denied = 0;
    std::size_t wouldDeny = 0;
    std::size_t repaired = 0;
    std::size_t wouldRepair = 0;

    std::size_t count() const { return denied + wouldDeny + repaired + wouldRepair; }
  };
  using Groups = std::map<Key, Group>;

  void take(std::string_view line);
  void count(Value line, std::size_t Group::* outcome);
  // The largest first.
  std::vector<const Groups::value_type*> sorted() const;
  std::vector<Unchecked> unchecked() const;

  Groups groups_;
  std::size_t ownLines_ = 0;
  std::size_t dropped_ = 0;
  std::size_t ungrouped_ = 0;
  std::size_t withoutAnswer_ = 0;
};

}  // namespace ownerguard
