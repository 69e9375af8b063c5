#pragma once

#include <ostream>

#include "server/offline/impact.h"
#include "server/offline/report.h"

namespace ownerguard {

void printTree(std::ostream& out, const Impact& impact, Cascade cascade);
void printJson(std::ostream& out, const Impact& impact, const std::vector<Unchecked>& unchecked);
void printDot(std::ostream& out, const Impact& impact);

}  // namespace ownerguard
