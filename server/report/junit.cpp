#include "server/report/junit.h"

#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

std::string escapeXml(std::string_view text) {
  std::string escaped;
  // It drops bytes that are not UTF-8, as a file's name may hold.
  for (const char letter : printable(boost::locale::conv::utf_to_utf<char>(std::string(text)), 4096)) {
    const bool isSpecial = letter == '<' || letter == '>' || letter == '&' || letter == '"';
    escaped += isSpecial ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

}  // namespace

std::string junitOf(const std::vector<TestOutcome>& outcomes) {
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites tests=\"{0}\" failures=\"{1}\">\n"
      "  <testsuite name=\"ownerguard\" tests=\"{0}\" failures=\"{1}\" errors=\"0\">\n",
      outcomes.size(), std::ranges::count_if(outcomes, [](const TestOutcome& one) { return !one.failures.empty(); }));
  for (const auto& [name, file, line, failures] : outcomes) {
    xml += fmt::format(R"(    <testcase name="{}" classname="{}"{}>)", escapeXml(name), escapeXml(file),
                       line == 0 ? "" : fmt::format(R"( file="{}" line="{}")", escapeXml(file), line));
    if (!failures.empty()) {
      xml += fmt::format(R"(<failure message="{0}">{0}</failure>)", escapeXml(join(failures, "; ")));
    }
    xml += "</testcase>\n";
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace ownerguard
