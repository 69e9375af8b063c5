#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/text.h"
#include "server/kube/api.h"
#include "server/report/review_formats.h"

namespace ownerguard {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPrunedRule = "pruned";
// Code scanning refuses a run with more.
constexpr std::size_t kMaxSarifResults = 25'000;

// In SARIF braces mark a placeholder, and `[a](b)` is a link.
Json messageOf(const std::string& text) {
  std::string plain;
  for (const char letter : printable(text, 8192)) {
    plain += letter == '(' && plain.ends_with(']') ? " " : "";
    plain.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }
  return {{"text", plain}};
}

// Code scanning takes a relative one to start at the repository's root.
std::string uriOf(const std::string& file) {
  const fs::path path = fs::path(file).lexically_normal();
  const fs::path relative = path.is_absolute() ? path.lexically_relative(fs::current_path()) : path;
  const bool isOutside = path.is_absolute() && (relative.empty() || *relative.begin() == "..");
  std::vector<std::string> segments;
  for (const fs::path& segment : isOutside ? path.relative_path() : relative) {
    segments.push_back(urlEncode(segment.string()));
  }
  return (isOutside ? "file:///" : "") + join(segments, "/");
}

Json locationsOf(const Subject& subject) {
  const Json place{{"artifactLocation", {{"uri", uriOf(subject.file)}}},
                   {"region", {{"startLine", std::max(subject.line, 1)}}}};
  return Json::array({Json{{"physicalLocation", place}}});
}

// A pull request shows results only in its new files, and an object that is `pruned` is in none of those.
Json resultOf(const std::string& rule, const char* level, const Subject& subject, const Pruned* pruned,
              const std::string& text) {
  const Subject& shownAt = pruned != nullptr && pruned->neighbour ? *pruned->neighbour : subject;
  Json result{{"ruleId", rule},
              {"level", level},
              {"message", messageOf(subject.describe() + ": " + text)},
              {"locations", locationsOf(shownAt)}};
  if (&shownAt != &subject) {
    result["relatedLocations"] = locationsOf(subject);
  }
  return result;
}

Json ruleOf(const std::string& name, const std::string& description) {
  const std::string help =
      name == kPrunedRule
          ? "Put the object back, mark it to be kept, or set the volumes' reclaim policy to Retain first."
          : fmt::format(
                "Each result says what Kubernetes would do, and how to fix it. `ownerguard explain {0}` shows an "
                "example, and `--mode {0}=warn` keeps it from failing the check.",
                name);
  return {{"id", name},
          {"shortDescription", messageOf(printable(description, 1000))},
          {"fullDescription", messageOf(printable(description, 1000))},
          {"help", messageOf(description + ' ' + help)}};
}

Json rulesOf(const Rulebook& rulebook, const Json& results) {
  std::map<std::string, std::string> descriptions{
      {kPrunedRule, "A change deletes an object that takes volumes with it."}};
  for (const Rulebook::Listing& listing : rulebook.listings()) {
    descriptions[listing.name] = listing.description;
  }
  std::set<std::string> used;
  Json rules = Json::array();
  for (const Json& result : results) {
    if (const auto rule = result["ruleId"].get<std::string>(); used.insert(rule).second) {
      rules.push_back(ruleOf(rule, descriptions[rule].empty() ? rule : descriptions[rule]));
    }
  }
  return rules;
}

}  // namespace

void printSarif(std::ostream& out, const Rulebook& rulebook, const std::vector<Reported>& findings,
                const std::vector<Pruned>& pruned, const std::vector<Unchecked>& unchecked) {
  // What a delete takes is told with its worst finding, or else by itself.
  std::map<Subject, const Pruned*> gone;
  std::map<Subject, std::string> losses;
  for (const Pruned& one : pruned) {
    gone[one.subject] = &one;
    if (!one.claims.empty()) {
      losses[one.subject] = one.describe();
    }
  }
  std::map<std::string_view, std::vector<Json>> byLevel;
  std::size_t total = 0;
  const auto add = [&](const std::string& rule, const char* level, const Subject& subject, const std::string& text) {
    ++total;
    if (const auto found = gone.find(subject); byLevel[level].size() < kMaxSarifResults) {
      byLevel[level].push_back(resultOf(rule, level, subject, found == gone.end() ? nullptr : found->second, text));
    }
  };
  for (const Reported* const reported : worstFirst(findings)) {
    const auto& [finding, subject] = *reported;
    const auto loss = losses.extract(subject);
    const char* const level = finding.repaired || finding.mode == Mode::audit ? "note"
                              : finding.mode == Mode::deny                    ? "error"
                                                                              : "warning";
    add(finding.rule, level, subject, (loss ? loss.mapped() + ". " : "") + finding.message());
  }
  for (const auto& [subject, loss] : losses) {
    add(kPrunedRule, "warning", subject, loss);
  }
  Json results = Json::array();
  for (const char* const level : {"error", "warning", "note"}) {
    std::vector<Json>& ofLevel = byLevel[level];
    ofLevel.resize(std::min(ofLevel.size(), kMaxSarifResults - results.size()));
    std::ranges::move(ofLevel, std::back_inserter(results));
  }

  Json notes = Json::array();
  const auto note = [&](const std::string& text) {
    notes.push_back({{"level", "warning"}, {"message", messageOf(text)}});
  };
  if (total > results.size()) {
    note(fmt::format("the mildest {} of {} results are left out, as code scanning takes {}; -o json has them all",
                     total - results.size(), total, kMaxSarifResults));
  }
  for (const auto& [what, why] : unchecked) {
    note(fmt::format("unchecked: {}: {}", what, why));
  }
  const Json driver{{"name", "ownerguard"}, {"version", OWNERGUARD_VERSION}, {"rules", rulesOf(rulebook, results)}};
  const Json run{
      {"tool", {{"driver", driver}}},
      {"invocations", Json::array({Json{{"executionSuccessful", true}, {"toolExecutionNotifications", notes}}})},
      {"results", results}};
  out << textOf({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                 {"version", "2.1.0"},
                 {"runs", Json::array({run})}})
      << '\n';
}

}  // namespace ownerguard
