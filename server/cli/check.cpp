#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

#include "base/text.h"
#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/offline/dry_run.h"
#include "server/offline/live_cluster.h"

namespace ownerguard {
namespace {

std::vector<Manifest> readAll(const std::vector<std::string>& paths) {
  std::vector<Manifest> manifests;
  for (const std::string& path : paths) {
    readManifests(path, [&](const Manifest& manifest) { manifests.push_back(manifest); });
  }
  return manifests;
}

// Pairs each input with the object of its kind, namespace and name in --old.
class OldObjects {
 public:
  OldObjects(const CheckFlags& flags, const std::vector<Manifest>& objects, Inventory& inventory)
      : flags_(flags), inventory_(inventory) {
    for (const Manifest& object : objects) {
      byName_.emplace(keyOf(object), object);
    }
  }

  Submission submit(const Manifest& input) {
    Submission submission{.object = input, .subresource = flags_.subresource, .user = {flags_.user, flags_.groups}};
    if (const auto found = byName_.find(keyOf(input)); found != byName_.end()) {
      submission.old = found->second;
      ++paired_;
    } else if (!flags_.subresource.empty()) {
      throw InputError(fmt::format("{}: --old holds no {}, and a status write needs one", input.location(),
                                   input.self().describe()));
    }
    return submission;
  }

  void requireUse() const {
    if (!flags_.old.empty() && paired_ == 0) {
      throw InputError("--old: " + flags_.old + " holds no object with the kind, namespace and name of an input");
    }
  }

 private:
  using Key = std::tuple<GroupKind, std::string, std::string>;

  Key keyOf(const Manifest& manifest) {
    return {manifest.groupKind(), inventory_.namespaceOf(manifest), manifest.self().name};
  }

  const CheckFlags& flags_;
  Inventory& inventory_;
  std::map<Key, Manifest> byName_;
  std::size_t paired_ = 0;
};

struct Results {
  std::vector<Reported> findings;
  std::set<Unchecked> unchecked;
  std::vector<Json> repairs;
  std::ostringstream text;

  void add(const Manifest& input, const DryRun& run) {
    const Subject subject = Subject::of(run.write, input.file, input.line);
    for (const Finding& finding : run.verdict.findings) {
      printFinding(text, findings.emplace_back(Reported{finding, subject}));
    }
    if (const auto& owners = run.verdict.repairedOwners) {
      printDiff(text, run.write.owners, *owners);
      repairs.push_back(subject.json({{"ownerReferences", *owners}}));
    }
    for (const UnknownLookup& unknown : run.verdict.lookups.unknown) {
      unchecked.insert({unknown.describe() + ", for " + subject.locate(), unknown.why});
    }
  }
};

}  // namespace

int check(const CheckFlags& flags, const SettingsFlags& settings) {
  const auto rulebook = makeRulebook(settings, readConfiguration(settings));
  const std::vector<Manifest> inputs = readAll(flags.files);
  if (inputs.empty()) {
    throw InputError(join(flags.files, ", ") + ": there is no object to check");
  }
  const std::vector<Manifest> olds = flags.old.empty() ? std::vector<Manifest>() : readAll({flags.old});
  std::vector<Manifest> known = inputs;
  std::ranges::move(readAll(flags.inventory), std::back_inserter(known));
  std::ranges::copy(olds, std::back_inserter(known));

  // KUBECONFIG alone does not make it live: a check in CI must not depend on what the shell points at.
  const auto cluster = flags.live || !flags.cluster.kubeconfig.empty() || !flags.cluster.context.empty()
                           ? std::make_unique<LiveCluster>(loadAccess(flags.cluster))
                           : nullptr;
  printPolicyWarnings(*rulebook, cluster.get());
  Inventory inventory(flags.inventory.empty() ? Inventory::Coverage::partial : Inventory::Coverage::complete,
                      cluster.get(), namespaceFor(flags.cluster, cluster.get()));
  inventory.addAll(known);

  OldObjects oldObjects(flags, olds, inventory);
  Results results;
  for (const Manifest& input : inputs) {
    results.add(input, input.isReview() ? replay(*rulebook, input, inventory)
                                        : dryRun(*rulebook, oldObjects.submit(input), inventory));
  }
  oldObjects.requireUse();

  const std::vector<Unchecked> unchecked(results.unchecked.begin(), results.unchecked.end());
  if (flags.output == "json") {
    JsonReport report(std::cout);
    report.findings(results.findings);
    report.list("repairs");
    std::ranges::for_each(results.repairs, [&](const Json& repair) { report.item(repair); });
    report.finish(unchecked);
  } else {
    std::cout << results.text.str();
    printUnchecked(std::cout, unchecked);
    std::cout << fmt::format(
        "Checked {}: {}. {} unchecked{}.\n", counted(inputs.size(), "object"), countFindings(results.findings),
        counted(unchecked.size(), "owner"),
        unchecked.empty() || cluster ? "" : "; only --inventory or --kubeconfig can prove one absent");
  }
  return exitCodeAfter(cluster.get(), exitCodeFor(results.findings));
}

}  // namespace ownerguard
