#include <yaml-cpp/emitter.h>

#include <algorithm>

#include "base/text.h"
#include "base/yaml.h"

namespace ownerguard {
namespace {

// yaml-cpp would leave "true", "on" and "7" unquoted.
void emitString(YAML::Emitter& out, std::string_view text) {
  YamlNode plain{.text = std::string(text)};
  typePlainScalar(plain);
  const bool isOrdinary = std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
  if (!isOrdinary) {
    out << YAML::DoubleQuoted;
  } else if (plain.type != Value::Type::string || text.find_first_of("\"*") != std::string_view::npos) {
    out << YAML::SingleQuoted;
  }
  out << plain.text;
}

void emit(YAML::Emitter& out, Value value) {
  if (value.isMap()) {
    out << YAML::BeginMap;
    for (const auto& [key, member] : value.members()) {
      emitString(out, key);
      emit(out, member);
    }
    out << YAML::EndMap;
  } else if (value.isList()) {
    const std::vector<Value> items = value.items();
    out << (std::ranges::all_of(items, &Value::isString) ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const Value item : items) {
      emit(out, item);
    }
    out << YAML::EndSeq;
  } else if (value.isString()) {
    emitString(out, value.text());
  } else if (value.isSet()) {
    out << value.json();
  } else {
    out << YAML::Null;
  }
}

}  // namespace

std::string writeYaml(Value value) {
  YAML::Emitter out;
  emit(out, value);
  return withControlsEscaped(out.c_str()) + '\n';
}

}  // namespace ownerguard
