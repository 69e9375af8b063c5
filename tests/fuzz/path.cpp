// The first line is a template or a path, and the rest is the object that it reads.

#include "policies/match/template.h"
#include "tests/fuzz/fuzz.h"

namespace ownerguard::fuzz {

void run(std::string_view input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  const Template parsed = Template::parse(line);
  const std::vector<Path> paths =
      line.find('{') == std::string_view::npos ? std::vector{Path::parse(line)} : parsed.paths();
  const Document object = Document::parse(input.substr(line.size()));
  parsed.name(object.root());
  parsed.message(object.root());
  for (const Path& path : paths) {
    const auto values = path.select(object.root());
    require(Path::parse(path.text()).select(object.root()) == values, "a path's text means the same path");
    require(!path.isOnlyKeys() || !values || values->size() == 1, "keys lead to one value");
  }
}

}  // namespace ownerguard::fuzz
