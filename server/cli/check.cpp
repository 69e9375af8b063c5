#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

#include "base/text.h"
#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/report/review_formats.h"
#include "server/tools/check/pruning.h"

namespace ownerguard {
namespace {

std::vector<Manifest> readAll(const std::vector<std::string>& paths, std::vector<Unchecked>& skipped) {
  constexpr std::size_t kMaxHeld = 500'000;
  std::vector<Manifest> manifests;
  for (const std::string& path : paths) {
    const auto keep = [&](const Manifest& manifest) {
      if (manifests.size() == kMaxHeld) {
        throw InputError(
            fmt::format("{}: check holds at most {} objects; `audit -f` takes more", manifest.location(), kMaxHeld));
      }
      manifests.push_back(manifest);
    };
    readManifests(path, keep, skipped);
  }
  return manifests;
}

Subject placeOf(const Manifest& manifest) { return {.file = manifest.file, .line = manifest.line}; }

// Pairs each input with the object of its kind, namespace and name in --old or --base.
class OldObjects {
 public:
  OldObjects(const CheckFlags& flags, const std::vector<Manifest>& objects, Inventory& inventory)
      : flags_(flags), inventory_(inventory) {
    for (const Manifest& object : objects) {
      if (!object.self().name.empty() && byName_.emplace(keyOf(object), object).second) {
        inOrder_.push_back(object);
      }
    }
  }

  Submission submit(const Manifest& input) {
    Submission submission{.object = input, .subresource = flags_.subresource, .user = {flags_.user, flags_.groups}};
    if (const auto found = byName_.find(keyOf(input)); found != byName_.end()) {
      submission.old = found->second;
      paired_.emplace(found->first, placeOf(input));
    } else if (!flags_.subresource.empty()) {
      throw InputError(fmt::format("{}: --old holds no {}, and a status write needs one", input.location(),
                                   input.self().describe()));
    }
    return submission;
  }

  // Namespaces come first: each then tells of all its claims, even those that are pruned as well.
  std::vector<Manifest> unpaired() {
    std::vector<Manifest> left = inOrder_;
    std::erase_if(left, [&](const Manifest& object) { return paired_.contains(keyOf(object)); });
    std::ranges::stable_partition(left, [](const Manifest& object) { return object.groupKind() == kNamespaceKind; });
    return left;
  }

  // The input that was nearest to it in its old file, which is where a pull request shows that it has gone.
  std::optional<Subject> neighbourOf(const Manifest& gone) {
    if (byPlace_.empty()) {
      for (const auto& [key, place] : paired_) {
        byPlace_[{byName_.at(key).file, byName_.at(key).line}] = place;
      }
    }
    const auto next = byPlace_.lower_bound({gone.file, gone.line});
    for (const auto near : {next, next == byPlace_.begin() ? next : std::prev(next)}) {
      if (near != byPlace_.end() && near->first.first == gone.file) {
        return near->second;
      }
    }
    return {};
  }

  void requireUse() const {
    if (!flags_.old.empty() && paired_.empty()) {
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
  std::vector<Manifest> inOrder_;
  std::map<Key, Subject> paired_;                           // With the input's place.
  std::map<std::pair<std::string, int>, Subject> byPlace_;  // The same, by the old object's.
};

struct Results {
  std::vector<Reported> findings;
  std::vector<Unchecked> notes;  // On the inputs.
  std::set<Unchecked> unchecked;
  std::vector<Json> repairs;
  std::vector<Pruned> pruned;
  std::size_t checked = 0;
  std::ostringstream text;

  void add(const Manifest& input, const DryRun& run) {
    ++checked;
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

void print(const CheckFlags& flags, const Setup& setup, const Results& results) {
  std::vector<Unchecked> unchecked = results.notes;
  unchecked.insert(unchecked.end(), results.unchecked.begin(), results.unchecked.end());
  if (flags.output == "json") {
    JsonReport report(std::cout);
    report.findings(results.findings);
    report.list("repairs");
    std::ranges::for_each(results.repairs, [&](const Json& repair) { report.item(repair); });
    if (!flags.base.empty()) {
      report.list("pruned");
      std::ranges::for_each(results.pruned, [&](const Pruned& pruned) { report.item(pruned.json()); });
    }
    report.finish(unchecked);
  } else if (flags.output == "sarif") {
    printSarif(std::cout, *setup.rulebook, results.findings, results.pruned, unchecked);
  } else if (flags.output == "markdown") {
    printMarkdown(std::cout, results.findings, results.pruned, unchecked);
  } else {
    std::cout << results.text.str();
    printUnchecked(std::cout, unchecked);
    std::cout << fmt::format(
        "Checked {}: {}. {} unchecked{}.\n", counted(results.checked, "object"), countFindings(results.findings),
        counted(results.unchecked.size(), "owner"),
        results.unchecked.empty() || setup.cluster ? "" : "; only --inventory or --kubeconfig can prove one absent");
  }
}

}  // namespace

int check(const CheckFlags& flags, const SettingsFlags& settings) {
  const bool isChange = !flags.base.empty();
  Results results;
  std::vector<Manifest> inputs = readAll(flags.files, results.notes);
  // Were the new manifests only unread, everything would seem to be deleted.
  const bool mayAllBeGone = isChange && results.notes.empty();
  std::vector<Manifest> olds = readAll(flags.old.empty() ? flags.base : std::vector{flags.old}, results.notes);
  if (inputs.empty() && (!mayAllBeGone || olds.empty())) {
    printUnchecked(std::cerr, results.notes);
    throw InputError(join(flags.files, ", ") + ": there is no object to check");
  }
  std::vector<Manifest> dumped = readAll(flags.inventory, results.notes);

  const Setup setup(settings, flags.cluster, isAskedFor(flags.cluster, flags.live));
  const Rulebook& rulebook = *setup.rulebook;
  LiveCluster* const cluster = setup.cluster.get();
  if (const auto note = isChange && flags.cluster.ns.empty()
                            ? placeWhereStored(olds, inputs, dumped, cluster, namespaceFor(flags.cluster, cluster))
                            : std::nullopt) {
    results.notes.push_back(*note);
  }
  std::vector<Manifest> known = inputs;
  std::ranges::move(dumped, std::back_inserter(known));
  std::ranges::copy(olds, std::back_inserter(known));
  Inventory inventory(flags.inventory.empty() ? Inventory::Coverage::partial : Inventory::Coverage::complete, cluster,
                      namespaceFor(flags.cluster, cluster));
  inventory.addAll(known);

  OldObjects oldObjects(flags, olds, inventory);
  std::optional<Subject> firstChange;
  for (const Manifest& input : inputs) {
    if (input.isReview()) {
      results.add(input, replay(rulebook, input, inventory));
    } else if (const Submission submission = oldObjects.submit(input);
               !isChange || !submission.old || submission.old->object != input.object) {
      results.add(input, dryRun(rulebook, submission, inventory));
      firstChange = firstChange.value_or(placeOf(input));
    }
  }
  oldObjects.requireUse();
  for (const Manifest& gone : isChange ? oldObjects.unpaired() : std::vector<Manifest>()) {
    if (isKeptOnPrune(rulebook, gone, inventory)) {
      continue;
    }
    auto [run, pruned] = prune(rulebook, gone, {flags.user, flags.groups}, inventory);
    pruned.neighbour = oldObjects.neighbourOf(gone);
    if (!pruned.neighbour && !inputs.empty()) {
      pruned.neighbour = firstChange.value_or(placeOf(inputs.front()));
    }
    results.text << pruned.subject.locate() << ": pruned: " << pruned.describe() << '\n';
    results.add(gone, run);
    results.pruned.push_back(std::move(pruned));
  }
  print(flags, setup, results);
  return exitCodeAfter(cluster, exitCodeFor(results.findings));
}

}  // namespace ownerguard
