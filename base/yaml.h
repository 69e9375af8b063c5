#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/value.h"

namespace ownerguard {

// The UTF-8 text of one input, and the name that errors call it by.
struct Source {
  std::string name;
  std::string text;

  bool operator==(const Source&) const = default;
};

// YAML with aliases and merge keys resolved, and plain scalars typed as kubectl types them.
struct YamlNode {
  struct Entry {
    std::string key;
    int line;
    std::shared_ptr<const YamlNode> value;
  };

  Value::Type type = Value::Type::null;
  int line = 0;
  std::string text{};  // A scalar as it was written.
  bool boolean = false;
  std::int64_t integer = 0;
  double real = 0;
  std::vector<std::shared_ptr<const YamlNode>> items{};
  std::vector<Entry> entries{};
  bool mergesLate = false;  // A merge key comes after a key that it also brings, which parseYaml reads unlike kubectl.
};

struct YamlPart {
  std::shared_ptr<const YamlNode> node;
  std::string path;         // Empty for a document.
  const YamlNode* wrapper;  // The map whose `items` holds it, as far as that has been read. Null if there is none.
};
using YamlVisitor = std::function<void(const YamlPart&)>;

// The documents that are not empty, by yaml-cpp, which takes more of what people write by hand. It refuses a duplicate
// key, and a map's own key wins over a merged one. Throws InputError with the source's name and the line.
std::vector<std::shared_ptr<const YamlNode>> parseYaml(const Source& source, std::size_t secretsFrom);

// The same by libyaml, from which kubectl's parser descends, for input of any size. As there, the last to give a key
// its value wins, whether the map itself or a merge. Each item of an outermost list, or
// of an outermost map's `items`, is visited as soon as it is read, and is then missing from that list. `read` returns
// the next piece of a TextStream, or "" at the end.
void streamYaml(const std::string& name, const std::function<std::string()>& read, const YamlVisitor& visit);

// The offset from which the text of manifests may be a Secret's data, or npos.
std::size_t secretsIn(std::string_view text);

// Sets the type and value of an unquoted scalar from its text, by the YAML 1.1 rules that kubectl and Helm follow.
void typePlainScalar(YamlNode& node);

// One YAML document that kubectl reads as this value, ending in a newline.
std::string writeYaml(Value value);

}  // namespace ownerguard
