#include "base/yaml.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "base/field.h"
#include "policies/model/documents.h"
#include "tests/unit/scenario.h"

namespace ownerguard::test {
namespace {

Field document(const std::string& text) { return objectDocuments({"f.yaml", text}).at(0); }

TEST_CASE("plain scalars are typed as kubectl types them, and quoted ones stay strings") {
  using enum Value::Type;
  for (const auto& [text, type] : {std::pair{"on", boolean},
                                   {"N", boolean},
                                   {"'True'", string},
                                   {"\"7\"", string},
                                   {"7", integer},
                                   {"1.5e3", real},
                                   {"~", null},
                                   {"1.2.3", string},
                                   {"2026-01-01", string},
                                   {"!!str 7", string},
                                   {"-", list},
                                   {"inf", string},
                                   {"0x", string}}) {
    INFO(std::string(text));
    CHECK(document(fmt::format("a:\n  {}", text))["a"].node().type == type);
  }
  for (const auto& [text, value] : {std::pair{"010", 8}, {"0x1F", 31}, {"-1_000", -1000}, {"0b11", 3}, {"+0o17", 15}}) {
    CHECK(document(fmt::format("a: {}", text))["a"].node().integer == value);
  }
}

TEST_CASE("merge keys fill in what a map does not say itself") {
  const Field merged = document("a: &a {x: 1, z: 1}\nb: &b {x: 2, w: 2}\nc: {z: 3, <<: [*a, *b]}")["c"];
  CHECK(merged["x"].text() + merged["w"].text() + merged["z"].text() == "123");
}

TEST_CASE("files from Windows read as the clean file does") {
  CHECK(document("\xEF\xBB\xBF---\r\n# empty\r\n---\r\na: b\r\nc: |\r\n  d\r\n")["a"].text() == "b");
}

TEST_CASE("YAML that would never end is refused") {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 12; ++level) {
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
  }
  CHECK(contains(errorOf([&] { document(bomb); }), "aliases expand"));
  CHECK(contains(errorOf([] { document("a: &a [*a]"); }), "contains it"));
  CHECK(contains(errorOf([] { document(std::string(5000, '[')); }), "nested more than 200"));
  CHECK(errorOf([] { document(","); }).starts_with("f.yaml:1: not valid YAML"));
}

TEST_CASE("what yaml-cpp would misread is refused or mended") {
  CHECK(errorOf([] {
          document("a: \"open\nb: c\n");
        }).starts_with("f.yaml:3: not valid YAML: a quote above is never closed"));
  CHECK(errorOf([] { document("a: b\nstray"); }).starts_with("f.yaml:2: not valid YAML: expected key: value"));
  CHECK(document(R"(a: "à\_\N…")")["a"].text() == "à\u00a0\u0085…");
  CHECK(document("a:\nb: {c}\nd:").entries().size() == 3);
}

TEST_CASE("a syntax error shows its line with what cannot be seen, and hides what may be a Secret's data") {
  CHECK(errorOf([] { document("a:\n\tb: c\n"); }) ==
        "f.yaml:2: not valid YAML: illegal map value\n     1 | a:\n     2 | \\tb: c");
  const std::string error =
      errorOf([] { document("kind: Secret\nstringData:\n  password: hunter2\n\tuser: admin\n"); });
  CHECK(contains(error, "4 | \\t****: *****"));
  CHECK_FALSE(contains(error, "hunter2"));
}

TEST_CASE("strings that are written read back as the same strings") {
  for (const std::string text :
       {"", "on", "7", "null", "~", "*", "a: b", "it's \\\"x\\\"", "two\\nlines", " padded ", "é # x"}) {
    const Document json = Document::parse(R"({"a":")" + text + R"("})");
    const Field read = document(writeYaml(json.root()))["a"];
    CHECK(read.node().type == Value::Type::string);
    CHECK(read.node().text == json.root()["a"].string());
  }
}

}  // namespace
}  // namespace ownerguard::test
