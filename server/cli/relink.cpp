#include "server/tools/audit/relink.h"

#include <fmt/format.h>

#include <iostream>

#include "server/cli/commands.h"
#include "server/cli/common.h"

namespace ownerguard {
namespace {

void readBackup(const std::string& path, Inventory& backup) {
  if (path.ends_with(".gz") || path.ends_with(".tgz") || path.ends_with(".tar")) {
    throw InputError("--from: " + path + " is an archive; unpack it with tar, and give the directory");
  }
  std::vector<Unchecked> skipped;
  readManifests(path, [&](const Manifest& manifest) { backup.add(manifest, false); }, skipped);
  printUnchecked(std::cerr, skipped);
  if (backup.entries().empty()) {
    throw InputError("--from: " + path + " holds no Kubernetes object");
  }
}

// Most of a cluster was not restored, and a list tells that far sooner than a read of each object.
void dropUnrestored(std::vector<const StoredObject*>& saved, Lookup& cluster, const std::string& ns) {
  std::map<GroupKind, std::map<std::pair<std::string, std::string>, const StoredObject*>> byKind;
  for (const StoredObject* const object : std::exchange(saved, {})) {
    byKind[object->self.groupKind()][{object->ns, object->self.name}] = object;
  }
  for (const auto& [kind, byName] : byKind) {
    std::map<std::pair<std::string, std::string>, const StoredObject*> restored;
    const auto visit = [&](std::size_t, const StoredObject& live, Value) {
      if (const auto found = byName.find({live.ns, live.self.name});
          found != byName.end() && isRestored(live, *found->second)) {
        restored.insert(*found);
      }
      return true;
    };
    const bool isListed = cluster.list({{{kind.group, "", kind.kind}, ns}}, visit).front().empty();
    for (const auto& [name, object] : isListed ? restored : byName) {
      saved.push_back(object);
    }
  }
}

void printText(const std::vector<Relinker::Skipped>& skipped, const std::vector<Unchecked>& unchecked) {
  for (const auto& [subject, reason] : skipped) {
    std::cout << "skipped " << subject.describe() << ": " << printable(reason, 2048) << '\n';
  }
  printUnchecked(std::cout, unchecked);
}

}  // namespace

int relink(const RelinkFlags& flags, const SettingsFlags& settings) {
  Inventory backup(Inventory::Coverage::seenKinds);
  readBackup(flags.backup, backup);
  std::vector<const StoredObject*> saved;
  for (const Inventory::Entry& entry : backup.entries()) {
    if (!entry.object.owners.empty() && (flags.cluster.ns.empty() || entry.object.ns == flags.cluster.ns)) {
      saved.push_back(&entry.object);
    }
  }
  const std::size_t owned = saved.size();

  const Setup setup(settings, flags.cluster, flags.dumps.empty());
  const auto& rulebook = setup.rulebook;
  const auto& cluster = setup.cluster;
  Inventory dumped(Inventory::Coverage::seenKinds);
  for (const std::string& dump : flags.dumps) {
    readDump(dump, [&](const Manifest& manifest) { dumped.add(manifest, true); });
  }
  Lookup& current = cluster ? static_cast<Lookup&>(*cluster) : dumped;
  dropUnrestored(saved, current, flags.cluster.ns);

  const bool isJson = flags.output == "json";
  JsonReport report(std::cout);
  if (isJson) {
    report.list("fixes");
  }
  Relinker relinker(*rulebook, backup, current);
  std::vector<Relinker::Skipped> skipped;
  std::size_t fixed = 0;
  std::size_t failed = 0;
  for (const StoredObject* const object : saved) {
    Relinker::Plan plan = relinker.plan(*object);
    if (auto* const fix = std::get_if<Fix>(&plan)) {
      if (flags.yes) {
        fix->failure = cluster->setOwners(fix->subject, fix->object.root(), fix->after).failure;
      }
      ++(fix->hasFailed() ? failed : fixed);
      // At once, so that a run that is interrupted leaves a record.
      isJson ? report.item(fix->json()) : fix->print(std::cout);
      std::cout.flush();
    } else if (auto* const skip = std::get_if<Relinker::Skipped>(&plan)) {
      skipped.push_back(std::move(*skip));
    }
  }

  const std::vector<Unchecked> unchecked(relinker.unchecked.begin(), relinker.unchecked.end());
  if (isJson) {
    report.list("skipped");
    std::ranges::for_each(
        skipped, [&](const Relinker::Skipped& one) { report.item(one.subject.json({{"reason", one.reason}})); });
    report.finish(unchecked);
  } else {
    printText(skipped, unchecked);
    std::cout << fmt::format(
        "The backup has {} with owners: {} {}, {} skipped, {} failed.\n{}", counted(owned, "object"), fixed,
        flags.yes ? "relinked" : "to relink", skipped.size(), failed,
        flags.yes || fixed == 0 ? "" : "Nothing was changed. On a live cluster, --yes applies this plan.\n");
  }
  return failed > 0 ? 2 : exitCodeAfter(cluster.get(), 0);
}

}  // namespace ownerguard
