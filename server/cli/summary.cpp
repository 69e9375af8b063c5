#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/tools/summary/log_summary.h"

namespace ownerguard {

int summary(const SummaryFlags& flags) {
  LogSummary summary;
  for (const std::string& file : flags.files.empty() ? std::vector<std::string>{"-"} : flags.files) {
    TextStream log(file);
    summary.read(log);
  }
  // Most likely the command that was to print it failed, and an empty result must not pass for a clean one.
  if (summary.ownLines() == 0) {
    printWarning("no line of the input is from ownerguard's log");
  }
  flags.output == "json" ? summary.printJson(std::cout) : summary.printText(std::cout);
  return 0;
}

}  // namespace ownerguard
