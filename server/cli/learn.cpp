#include "server/tools/learn/learn.h"

#include <iostream>

#include "policies/load/policy_source.h"
#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/tools/check/test_case.h"

namespace ownerguard {

int learn(const LearnFlags& flags) {
  const auto cluster = flags.dumps.empty() ? std::make_unique<LiveCluster>(loadAccess(flags.cluster)) : nullptr;
  Census census;
  const auto add = [&](const Manifest& manifest) {
    const std::string_view ns = manifest.metadata()["namespace"].text();
    if (!manifest.isReview() && (flags.cluster.ns.empty() || ns == flags.cluster.ns)) {
      census.add(manifest);
    }
  };
  if (cluster) {
    std::vector<Unchecked> unchecked;
    cluster->sweep(cluster->resources(unchecked),
                   {flags.cluster.ns, [](const ApiResource&) { return false; }, Progress()}, add, unchecked);
    printUnchecked(std::cerr, unchecked);
  }
  for (const std::string& dump : flags.dumps) {
    readDump(dump, add);
  }
  const std::vector<Policy> packs = packSource()->load().policies;
  if (const std::vector<Lesson> lessons = learn(census, groupsIn(packs)); lessons.empty()) {
    std::cerr
        << "ownerguard: nothing was learned. A rule needs three labelled objects of an operator that has no pack, "
           "and no counter-example\n";
  } else {
    printLessons(std::cout, lessons, packs, [](const Source& test, const std::vector<Policy>& policies) {
      return run(loadTestCases(test).front(), {}, policies).verdict.findings;
    });
  }
  return exitCodeAfter(cluster.get(), 0);
}

}  // namespace ownerguard
