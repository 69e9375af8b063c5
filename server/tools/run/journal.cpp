#include "server/tools/run/journal.h"

#include <algorithm>

#include "base/files.h"
#include "base/input_error.h"

namespace ownerguard {
namespace {

constexpr const char* kExtension = ".journal";

std::size_t countIn(Value number) { return static_cast<std::size_t>(number.integer().value_or(0)); }

void addTo(Journal& journal, Value other) {
  other["findings"].forEachItem([&](Value item) {
    const auto mode = static_cast<Mode>(std::ranges::find(kModeNames, item["mode"].text()) - kModeNames.begin());
    journal.record.add(
        {{.rule = item["rule"].string(),
          .mode = mode,
          .problem = item["problem"].string(),
          .fix = item["fix"].string(),
          .withheld = item["wouldDeny"].boolean() == true ? Withheld::denial : Withheld::nothing,
          .isNotice = item["notice"].boolean() == true},
         {item["apiVersion"].string(), item["kind"].string(), item["namespace"].string(), item["name"].string()},
         {item["user"].string(), item["fieldManager"].string()},
         countIn(item["count"])});
  });
  other["unchecked"].forEachItem(
      [&](Value item) { journal.record.unchecked.insert({item["what"].string(), item["why"].string()}); });
  journal.controlPlanes += countIn(other["controlPlanes"]);
  journal.writes += countIn(other["writes"]);
  journal.injectedConflicts += countIn(other["injectedConflicts"]);
  other["injectedKinds"].forEachItem([&](Value kind) { journal.injectedKinds.insert(kind.string()); });
  other["errors"].forEachItem([&](Value error) { journal.errors.insert(error.string()); });
}

}  // namespace

std::vector<const FindingRecord::Entry*> Journal::sorted() const {
  std::vector<const FindingRecord::Entry*> all;
  std::ranges::transform(record.entries(), std::back_inserter(all), [](const auto& entry) { return &entry; });
  std::ranges::sort(all, {}, [](const auto* one) {
    return std::tie(one->finding.rule, one->finding.mode, one->subject, one->writer);
  });
  return all;
}

std::filesystem::path Journal::pathOf(const std::filesystem::path& directory, pid_t guard) {
  return directory / (std::to_string(guard) + kExtension);
}

Journal Journal::loadAll(const std::filesystem::path& directory) {
  constexpr std::size_t kLargestMiB = 1024;
  Journal journal;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(directory)) {
    if (entry.path().extension() == kExtension) {
      try {
        addTo(journal, Document::parse(readFile(entry.path(), kLargestMiB).text).root());
      } catch (const InputError&) {
        journal.isIncomplete = true;
      }
    }
  }
  return journal;
}

std::string Journal::json() const {
  Json report{{"findings", Json::array()},
              {"unchecked", Json::array()},
              {"controlPlanes", controlPlanes},
              {"writes", writes},
              {"injectedConflicts", injectedConflicts},
              {"injectedKinds", injectedKinds},
              {"errors", errors}};
  for (const FindingRecord::Entry* const entry : sorted()) {
    const auto& [finding, subject, writer, count] = *entry;
    Json& item = report["findings"].emplace_back(Json{{"rule", finding.rule}, {"mode", nameOf(finding.mode)}});
    item.update(subject.json({{"user", writer.user},
                              {"fieldManager", writer.manager},
                              {"count", count},
                              {"message", finding.message()},
                              {"problem", finding.problem},
                              {"fix", finding.fix},
                              {"wouldDeny", finding.withheld == Withheld::denial},
                              {"notice", finding.isNotice}}));
  }
  for (const auto& [what, why] : record.unchecked) {
    report["unchecked"].push_back({{"what", what}, {"why", why}});
  }
  return textOf(report, 2) + '\n';
}

}  // namespace ownerguard
