#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "base/json.h"
#include "policies/model/evidence.h"
#include "policies/model/finding.h"
#include "policies/model/write.h"

// What the commands print, as text and as JSON.
namespace ownerguard {

struct Subject {
  std::string apiVersion{};
  std::string kind{};
  std::string ns{};
  std::string name{};
  std::string file{};  // Empty for an object from a cluster.
  int line = 0;

  static Subject of(const Write& write, std::string file = "", int line = 0);

  // `Kind namespace/name`
  std::string describe() const;
  // The same, after the file and line.
  std::string locate() const;
  // What names it, and then `more`.
  Json json(const Json& more) const;

  auto operator<=>(const Subject&) const = default;
};

struct Reported {
  Finding finding;
  Subject subject;
};

// Something that a command could not look at, and why.
struct Unchecked {
  std::string what;
  std::string why;

  // By kind, so that any number of owners that cannot be read take one line.
  static Unchecked ownersOf(const UnknownLookup& unknown) { return {"owners of kind " + unknown.kind, unknown.why}; }

  auto operator<=>(const Unchecked&) const = default;
};

enum class Colour { red = 31, green = 32, yellow = 33, cyan = 36 };

// Only where standard output is a terminal and NO_COLOR is not set.
std::string paint(const std::string& text, Colour colour);

// Its mode, or "repaired".
std::string outcomeOf(const Finding& finding);
void printFinding(std::ostream& out, const Reported& reported);
void printDiff(std::ostream& out, const Owners& before, const Owners& after);
void printUnchecked(std::ostream& out, const std::vector<Unchecked>& unchecked);
// "1 deny, 0 warn, 2 audit, 0 repaired"
std::string countFindings(const std::vector<Reported>& findings);
// Denials, warnings, what only audits, and then what was repaired.
std::vector<const Reported*> worstFirst(const std::vector<Reported>& findings);
// 1 where something in `deny` mode stands, else 0.
int exitCodeFor(const std::vector<Reported>& findings);

// A JSON object of lists of objects, written an item a line as it goes.
class JsonReport {
 public:
  explicit JsonReport(std::ostream& out) : out_(out) {}

  void list(std::string_view key);
  void item(const Json& item);
  void findings(const std::vector<Reported>& findings);
  void finish(const std::vector<Unchecked>& unchecked);

 private:
  std::ostream& out_;
  bool started_ = false;
  bool hasItems_ = false;
};

}  // namespace ownerguard
