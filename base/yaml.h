#pragma once

#include <cstdint>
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
};

// The documents that are not empty. Throws InputError with the source's name and the line.
std::vector<std::shared_ptr<const YamlNode>> parseYaml(const Source& source, std::size_t secretsFrom);

// Sets the type and value of an unquoted scalar from its text, by the YAML 1.1 rules that kubectl and Helm follow.
void typePlainScalar(YamlNode& node);

// One YAML document that kubectl reads as this value, ending in a newline.
std::string writeYaml(Value value);

}  // namespace ownerguard
