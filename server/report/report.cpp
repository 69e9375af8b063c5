#include "server/report/report.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/environment.h"
#include "base/text.h"

namespace ownerguard {
namespace {

std::string flowStyle(const OwnerReference& owner) {
  const auto flag = [](const char* name, std::optional<bool> value) {
    return value ? fmt::format(", {}: {}", name, *value) : "";
  };
  return printable(fmt::format("- {{apiVersion: {}, kind: {}, name: {}, uid: {}{}{}}}", owner.apiVersion, owner.kind,
                               owner.name, owner.uid, flag("controller", owner.controller),
                               flag("blockOwnerDeletion", owner.blockOwnerDeletion)),
                   1024);
}

std::ptrdiff_t standing(const std::vector<Reported>& findings, Mode mode) {
  return std::ranges::count_if(
      findings, [&](const Reported& reported) { return !reported.finding.repaired && reported.finding.mode == mode; });
}

}  // namespace

std::string paint(const std::string& text, Colour colour) {
  static const bool kEnabled =
      isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
  return kEnabled ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text) : text;
}

std::string outcomeOf(const Finding& finding) {
  return std::string(finding.repaired ? "repaired" : nameOf(finding.mode));
}

void printFinding(std::ostream& out, const Reported& reported) {
  const Finding& finding = reported.finding;
  constexpr std::array kColours{Colour::cyan, Colour::cyan, Colour::yellow, Colour::red};
  out << reported.subject.locate() << ": "
      << paint(outcomeOf(finding),
               finding.repaired ? Colour::green : kColours.at(static_cast<std::size_t>(finding.mode)))
      << ": " << printable(finding.message(), 2048) << '\n';
}

void printDiff(std::ostream& out, const Owners& before, const Owners& after) {
  out << "     ownerReferences:\n";
  // Repairs never reorder, so one pass finds the difference.
  auto next = after.begin();
  const auto printAddedBefore = [&](Owners::const_iterator end) {
    for (; next != end; ++next) {
      out << "    " << paint("+  " + flowStyle(*next), Colour::green) << '\n';
    }
  };
  for (const OwnerReference& owner : before) {
    if (const auto kept = std::find(next, after.end(), owner); kept == after.end()) {
      out << "    " << paint("-  " + flowStyle(owner), Colour::red) << '\n';
    } else {
      printAddedBefore(kept);
      out << "       " << flowStyle(*next++) << '\n';
    }
  }
  printAddedBefore(after.end());
}

void printUnchecked(std::ostream& out, const std::vector<Unchecked>& unchecked) {
  for (const auto& [what, why] : unchecked) {
    out << "unchecked: " << printable(what, 400) << ": " << printable(why, 400) << '\n';
  }
}

void printTable(std::ostream& out, std::vector<std::vector<std::string>> rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      row[column] = row[column].empty() ? "-" : printable(row[column], 400);
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column + 1 < widths.size(); ++column) {
      out << fmt::format("{:{}}", row[column], widths[column] + 2);
    }
    out << row.back() << '\n';
  }
}

std::string countFindings(const std::vector<Reported>& findings) {
  return fmt::format(
      "{} deny, {} warn, {} audit, {} repaired", standing(findings, Mode::deny), standing(findings, Mode::warn),
      standing(findings, Mode::audit),
      std::ranges::count_if(findings, [](const Reported& reported) { return reported.finding.repaired; }));
}

std::vector<const Reported*> worstFirst(const std::vector<Reported>& findings) {
  std::vector<const Reported*> sorted;
  std::ranges::transform(findings, std::back_inserter(sorted), [](const Reported& reported) { return &reported; });
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const Reported* one) { return one->finding.repaired ? Mode::off : one->finding.mode; });
  return sorted;
}

int exitCodeFor(const std::vector<Reported>& findings) { return standing(findings, Mode::deny) > 0 ? 1 : 0; }

void JsonReport::list(std::string_view key) {
  out_ << (std::exchange(started_, true) ? (hasItems_ ? "\n  ]," : "],") : "{") << "\n  \"" << key << "\": [";
  hasItems_ = false;
}

void JsonReport::item(const Json& item) {
  const char* separator = std::exchange(hasItems_, true) ? ",\n    {" : "\n    {";
  for (const auto& [key, value] : item.items()) {
    out_ << std::exchange(separator, ", ") << Json(key) << ": " << textOf(value);
  }
  out_ << '}';
}

void JsonReport::findings(const std::vector<Reported>& findings) {
  list("findings");
  for (const auto& [finding, subject] : findings) {
    Json members{{"rule", finding.rule}, {"mode", nameOf(finding.mode)}};
    members.update(subject.json({{"message", finding.message()}, {"repaired", finding.repaired}}));
    members.update(finding.isNotice ? Json{{"notice", true}} : Json::object());
    members.update(finding.exception.empty() ? Json::object() : Json{{"exception", finding.exception}});
    item(members);
  }
}

void JsonReport::finish(const std::vector<Unchecked>& unchecked) {
  list("unchecked");
  for (const auto& [what, why] : unchecked) {
    item({{"what", what}, {"why", why}});
  }
  out_ << (hasItems_ ? "\n  ]" : "]") << "\n}\n";
}

}  // namespace ownerguard
