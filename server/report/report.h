#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "policies/model/finding.h"
#include "server/input/subject.h"

// What the commands print, as text and as JSON.
namespace ownerguard {

struct Reported {
  Finding finding;
  Subject subject;
};

enum class Colour { red = 31, green = 32, yellow = 33, cyan = 36 };

// Only where standard output is a terminal and NO_COLOR is not set.
std::string paint(const std::string& text, Colour colour);

// Its mode, or "repaired".
std::string outcomeOf(const Finding& finding);
void printFinding(std::ostream& out, const Reported& reported);
void printDiff(std::ostream& out, const Owners& before, const Owners& after);
void printUnchecked(std::ostream& out, const std::vector<Unchecked>& unchecked);
// In columns, as kubectl prints them. The first row is the heading, and an empty cell gets a dash.
void printTable(std::ostream& out, std::vector<std::vector<std::string>> rows);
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
