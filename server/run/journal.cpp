#include "server/run/journal.h"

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
    journal.add(
        {item["rule"].string(),
         mode,
         {item["apiVersion"].string(), item["kind"].string(), item["namespace"].string(), item["name"].string()},
         {item["user"].string(), item["fieldManager"].string()}},
        {item["message"].string(), item["notice"].boolean() == true, countIn(item["count"])});
  });
  other["unchecked"].forEachItem(
      [&](Value item) { journal.unchecked.insert({item["what"].string(), item["why"].string()}); });
  journal.controlPlanes += countIn(other["controlPlanes"]);
  journal.writes += countIn(other["writes"]);
  journal.injectedConflicts += countIn(other["injectedConflicts"]);
  other["injectedKinds"].forEachItem([&](Value kind) { journal.injectedKinds.insert(kind.string()); });
  other["errors"].forEachItem([&](Value error) { journal.errors.insert(error.string()); });
}

}  // namespace

void Journal::add(Key key, Entry entry) {
  if (const auto found = findings.find(key); found != findings.end()) {
    found->second.count += entry.count;
    return;
  }
  // What only audits must not crowd out what fails the run.
  if (findings.size() < (key.mode == Mode::audit ? kMaxEntries / 2 : kMaxEntries)) {
    findings.emplace(std::move(key), std::move(entry));
  } else {
    unchecked.insert({"further findings", "the report is full"});
  }
}

void Journal::add(const Finding& finding, Subject subject, Writer writer) {
  add({finding.rule, finding.mode, std::move(subject), std::move(writer)}, {finding.message, finding.isNotice, 1});
}

std::size_t Journal::faults() const {
  return std::ranges::count_if(findings, [](const auto& finding) { return finding.first.mode >= Mode::warn; });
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
  for (const auto& [key, entry] : findings) {
    Json& item = report["findings"].emplace_back(Json{{"rule", key.rule}, {"mode", nameOf(key.mode)}});
    item.update(key.subject.json({{"user", key.writer.user},
                                  {"fieldManager", key.writer.manager},
                                  {"count", entry.count},
                                  {"message", entry.message},
                                  {"fix", adviceIn(entry.message).fix},
                                  {"notice", entry.isNotice}}));
  }
  for (const auto& [what, why] : unchecked) {
    report["unchecked"].push_back({{"what", what}, {"why", why}});
  }
  return textOf(report, 2) + '\n';
}

Advice adviceIn(const std::string& message) {
  const std::string text = message.substr(message.find(": ") + 2);
  const std::size_t end = text.rfind(". ");
  return {text.substr(0, end), end == std::string::npos ? "" : text.substr(end + 2)};
}

}  // namespace ownerguard
