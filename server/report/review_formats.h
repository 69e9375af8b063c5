#pragma once

#include "policies/engine/rulebook.h"
#include "server/report/pruned.h"
#include "server/report/report.h"

// Findings for a pull request. Names and messages stay text in both formats.
namespace ownerguard {

// SARIF 2.1.0, for code scanning. Every subject must be from a file.
void printSarif(std::ostream& out, const Rulebook& rulebook, const std::vector<Reported>& findings,
                const std::vector<Pruned>& pruned, const std::vector<Unchecked>& unchecked);

// Short enough for a comment, with the worst first.
void printMarkdown(std::ostream& out, const std::vector<Reported>& findings, const std::vector<Pruned>& pruned,
                   const std::vector<Unchecked>& unchecked);

}  // namespace ownerguard
