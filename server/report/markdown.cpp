#include <fmt/format.h>

#include "base/text.h"
#include "server/report/review_formats.h"

namespace ownerguard {
namespace {

// GitHub takes 65,536 characters in a comment.
constexpr std::size_t kMaxBytes = 60'000;

// Escapes would not do: GitHub makes links of addresses and mentions after it has read them.
std::string code(const std::string& text) {
  const std::string line = printable(text, 4096);
  std::string fence = "`";
  while (line.find(fence) != std::string::npos) {
    fence += '`';
  }
  return fmt::format("{0} {1} {0}", fence, line);
}

}  // namespace

void printMarkdown(std::ostream& out, const std::vector<Reported>& findings, const std::vector<Pruned>& pruned,
                   const std::vector<Unchecked>& unchecked) {
  std::string text = fmt::format("### ownerguard: {}{}\n\n", countFindings(findings),
                                 pruned.empty() ? "" : fmt::format(", {} pruned", pruned.size()));
  std::size_t omitted = 0;
  const auto add = [&](const std::string& label, const std::string& what, const std::string& message) {
    const std::string item = fmt::format("- **{}** {}  \n  {}\n", label, code(what), code(message));
    if (omitted > 0 || text.size() + item.size() > kMaxBytes) {
      ++omitted;
    } else {
      text += item;
    }
  };
  const auto addPruned = [&](bool withClaims) {
    for (const Pruned& one : pruned) {
      if (one.claims.empty() != withClaims) {
        add("pruned", one.subject.locate(), one.describe());
      }
    }
  };
  addPruned(true);
  for (const Reported* const reported : worstFirst(findings)) {
    add(outcomeOf(reported->finding), reported->subject.locate(), reported->finding.message());
  }
  for (const auto& [what, why] : unchecked) {
    add("unchecked", what, why);
  }
  addPruned(false);
  out << text << (omitted > 0 ? fmt::format("\nAnd {} more, which the other formats have.\n", omitted) : "");
}

}  // namespace ownerguard
