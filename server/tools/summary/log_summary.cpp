#include "server/tools/summary/log_summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/input_error.h"
#include "base/text.h"

namespace ownerguard {
namespace {

constexpr std::size_t kMaxGroups = 100'000;
constexpr std::size_t kMaxLineBytes = 1UL << 20U;

// Saved logs outlive an upgrade, and 0.2.0 logged no `outcome`.
std::string_view outcomeIn(Value line) {
  if (line["outcome"].isSet()) {
    return line["outcome"].text();
  }
  const std::string speaker = "ownerguard " + line["rule"].string();
  const std::string_view message = line["message"].text();
  if (!message.starts_with(speaker + ": ")) {
    return message.starts_with(speaker + " would deny: ") ? "wouldDeny" : "";
  }
  return line["msg"].text() == "repair"                            ? "repaired"
         : line["mode"].text() == "deny"                           ? "denied"
         : message.find("; would have ") != std::string_view::npos ? "wouldRepair"
                                                                   : "";
}

}  // namespace

void LogSummary::read(TextStream& log) {
  std::string line;
  for (std::string piece = log.read(); !piece.empty(); piece = log.read()) {
    for (std::string_view rest = piece; !rest.empty();) {
      const std::size_t end = std::min(rest.find('\n'), rest.size());
      line.append(rest.substr(0, std::min(end, kMaxLineBytes - line.size())));
      if (end < rest.size()) {
        take(line);
        line.clear();
      }
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
  }
  take(line);
}

void LogSummary::take(std::string_view line) {
  Document document;
  try {
    // kubectl and container runtimes may put the pod's name or a time in front.
    if (const std::size_t start = line.find('{'); start != std::string_view::npos) {
      document = Document::parse(line.substr(start));
    }
  } catch (const InputError&) {
    return;
  }
  const Value fields = document.root();
  const std::string_view what = fields["msg"].text();
  ownLines_ += fields["time"].isString() && fields["level"].isString() && !what.empty() ? 1 : 0;
  if (what == "log lines dropped") {
    dropped_ += static_cast<std::size_t>(parseInteger(fields["count"].text()).value_or(0));
  } else if (what == "lookup unknown") {
    ++withoutAnswer_;
  } else if (what == "finding" || what == "repair") {
    static const std::map<std::string_view, std::size_t Group::*> kOutcomes{{"denied", &Group::denied},
                                                                            {"wouldDeny", &Group::wouldDeny},
                                                                            {"repaired", &Group::repaired},
                                                                            {"wouldRepair", &Group::wouldRepair}};
    if (const auto outcome = kOutcomes.find(outcomeIn(fields)); outcome != kOutcomes.end()) {
      count(fields, outcome->second);
    }
  }
}

void LogSummary::count(Value line, std::size_t Group::* outcome) {
  Key key{line["rule"].string(), line["namespace"].string(), line["kind"].string(), line["user"].string()};
  if (groups_.size() == kMaxGroups && !groups_.contains(key)) {
    ++ungrouped_;
    return;
  }
  Group& group = groups_[std::move(key)];
  if (group.count() == 0) {
    group.example = printable(line["message"].text(), 512);
  }
  ++(group.*outcome);
}

std::vector<const LogSummary::Groups::value_type*> LogSummary::sorted() const {
  std::vector<const Groups::value_type*> all;
  std::ranges::transform(groups_, std::back_inserter(all), [](const Groups::value_type& entry) { return &entry; });
  std::ranges::stable_sort(all, std::greater(), [](const Groups::value_type* entry) { return entry->second.count(); });
  return all;
}

std::vector<Unchecked> LogSummary::unchecked() const {
  std::vector<Unchecked> all;
  const auto add = [&](std::size_t number, std::string_view noun, std::string why) {
    if (number > 0) {
      all.push_back({counted(number, noun), std::move(why)});
    }
  };
  add(withoutAnswer_, "write", "a lookup had no answer");
  add(dropped_, "line", "the server dropped them, as the log's reader had stalled");
  add(ungrouped_, "finding", fmt::format("there are more than {} groups", kMaxGroups));
  return all;
}

void LogSummary::printText(std::ostream& out) const {
  using Row = std::array<std::string, 5>;
  std::vector<std::pair<Row, std::string>> rows{{{"COUNT", "RULE", "NAMESPACE", "KIND", "WRITER"}, "OUTCOME"}};
  std::size_t total = 0;
  for (const auto* const entry : sorted()) {
    const auto& [key, group] = *entry;
    std::vector<std::string> outcomes;
    for (const auto& [number, outcome] : {std::pair{group.wouldDeny, "would deny"},
                                          {group.wouldRepair, "would repair"},
                                          {group.denied, "denied"},
                                          {group.repaired, "repaired"}}) {
      outcomes.insert(outcomes.end(), number > 0 ? 1 : 0, outcome);
    }
    const auto cell = [](const std::string& text) { return text.empty() ? "-" : printable(text, 200); };
    rows.emplace_back(Row{std::to_string(group.count()), cell(key.rule), cell(key.ns), cell(key.kind), cell(key.user)},
                      join(outcomes, ", "));
    total += group.count();
  }
  std::array<std::size_t, std::tuple_size_v<Row>> widths{};
  for (const auto& [row, outcome] : rows) {
    std::ranges::transform(row, widths, widths.begin(),
                           [](const std::string& cell, std::size_t width) { return std::max(cell.size(), width); });
  }
  rows.resize(groups_.empty() ? 0 : rows.size());
  for (const auto& [row, outcome] : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      out << fmt::format("{:<{}}  ", row.at(column), widths.at(column));
    }
    out << outcome << '\n';
  }
  printUnchecked(out, unchecked());
  out << fmt::format("Denials and repairs, made or would-be: {}, in {} of the log.\n", total,
                     counted(ownLines_, "line"));
}

void LogSummary::printJson(std::ostream& out) const {
  JsonReport report(out);
  report.list("groups");
  for (const auto* const entry : sorted()) {
    const auto& [key, group] = *entry;
    report.item({{"rule", key.rule},
                 {"namespace", key.ns},
                 {"kind", key.kind},
                 {"user", key.user},
                 {"count", group.count()},
                 {"wouldDeny", group.wouldDeny},
                 {"wouldRepair", group.wouldRepair},
                 {"denied", group.denied},
                 {"repaired", group.repaired},
                 {"example", group.example}});
  }
  report.finish(unchecked());
}

}  // namespace ownerguard
