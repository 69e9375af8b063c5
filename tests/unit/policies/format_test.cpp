#include <doctest/doctest.h>

#include "policies/load/settings.h"
#include "tests/unit/scenario.h"

namespace ownerguard::test {
namespace {

const std::string kPolicy = R"(apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: p}
spec:
  mode: deny
  rules:
    - match:
        kinds: [{group: "", kind: Secret}]
        when: [{path: type, equals: x}]
      forbid: [{group: apps, kind: Deployment}]
)";

std::string edited(const std::string& from, const std::string& to) {
  std::string text = kPolicy;
  return text.replace(text.find(from), from.size(), to);
}

TEST_CASE("a mistake in a policy is reported with its file, line and field") {
  const std::vector<std::array<std::string, 3>> mistakes{
      {"kinds:", "knds:", R"(p.yaml:8: spec.rules[0].match: unknown key "knds"; the nearest valid key is "kinds")"},
      {"mode: deny", "mode: block", R"(p.yaml:5: spec.mode: "block" is not one of off, audit, warn, deny)"},
      {"mode: deny", "mode: deny\n  mode: warn", R"(p.yaml:6: duplicate key "mode")"},
      {"ownerguard.dev/v1", "ownerguard.dev/v2", "p.yaml:1: apiVersion:"},
      {"name: p", "name: owner-self", "p.yaml:3: metadata.name: \"owner-self\" is the name of a built-in rule"},
      {"name: p", "name: a/b", "p.yaml:3: metadata.name: must be"},
      {"group: apps", "group: apps/v1", "p.yaml:10: spec.rules[0].forbid[0].group: \"apps/v1\" is not an API group"},
      {"group: apps, ", "", "p.yaml:10: spec.rules[0].forbid[0].group: is required"},
      {"kind: Secret", "kind: secrets", "p.yaml:8: spec.rules[0].match.kinds[0].kind: \"secrets\" is not a kind"},
      {"path: type", "path: a..b", "p.yaml:9: spec.rules[0].match.when[0].path: expected a key at \".b\""},
      {"path: type", "path: 'a[0]'", "p.yaml:9: spec.rules[0].match.when[0].path: expected [*]"},
      {"equals: x", "atMost: x", "p.yaml:9: spec.rules[0].match.when[0].atMost: expected a number"},
      {"equals: x", "equals: x, in: [x]", "p.yaml:9: spec.rules[0].match.when[0]: needs exactly one of"},
      {"[{group: apps, kind: Deployment}]", "[]", "p.yaml:10: spec.rules[0].forbid: the list is empty"},
      {"forbid:", "message: '{data.password}'\n      forbid:",
       "p.yaml:10: spec.rules[0].message: would put a Secret's data"},
      {"forbid:", "message: {metadata.name}\n      forbid:", "p.yaml:10: spec.rules[0].message: expected text; put"},
      {"forbid:", "message: '{a b}'\n      forbid:", "p.yaml:10: spec.rules[0].message: expected }"},
      {"when:", "selector: {matchLabels: {a: 'b c'}}\n        when:",
       "p.yaml:9: spec.rules[0].match.selector.matchLabels.a:"},
      {"kinds: [{", "kinds: [[{", "p.yaml:"},
      {kPolicy, "# nothing\n", "p.yaml:1: the file holds no policy"},
  };
  for (const auto& [from, to, expected] : mistakes) {
    const std::string error = errorOf([&] { loadPolicies({"p.yaml", edited(from, to)}); });
    CHECK(error.substr(0, expected.size()) == expected);
  }
}

TEST_CASE("off and on are read as words and as Helm's booleans") {
  for (const std::string off : {"off", "'off'", "false"}) {
    CHECK(loadPolicies({"p.yaml", edited("deny", off)}).policies.front().mode == Mode::off);
  }
  for (const std::string on : {"on", "'on'", "true"}) {
    CHECK(loadPolicies({"p.yaml", edited("mode: deny", "repair: " + on)}).policies.front().repair);
  }
}

TEST_CASE("a settings file is read whole, and a mistake in it is located") {
  const std::string head = "apiVersion: ownerguard.dev/v1\nkind: Settings\n";
  const SettingsFile file =
      loadSettings({"s.yaml", head + "modes: {a: off}\nrepairs: {b: on}\npolicies: [more]\nexempt: {namespaces: "
                                     "[openshift-*]}\napiGroups: ['', apps]"});
  CHECK(file.settings.modes.at(0).value == Mode::off);
  CHECK(file.settings.repairs.at(0).origin == "s.yaml:4");
  CHECK(file.policyPaths.at(0).path == "more");
  CHECK(file.settings.scope.exemptNamespaces.at(0) == "openshift-*");
  CHECK(file.settings.scope.apiGroups.size() == 2);
  CHECK(errorOf([&] {
          loadSettings({"s.yaml", head + "mode: {}"});
        }).starts_with(R"(s.yaml:3: unknown key "mode"; the nearest valid key is "modes")"));
  CHECK(errorOf([&] {
          loadSettings({"s.yaml", head + "exempt: {users: ['a*b']}"});
        }).starts_with("s.yaml:3: exempt.users[0]"));
  CHECK(
      errorOf([&] { loadSettings({"s.yaml", head + "observe: true\nstrict: true"}); }).starts_with("s.yaml:4: strict"));
}

TEST_CASE("a predicate holds, fails, or cannot be read") {
  const Document object = Document::parse(R"({"word":"ready","digits":"10","seven":7,"flag":"True","blank":"","none":[],
    "labels":{"x.y/z":"v"},"items":[{"p":"Retain"},{},{"p":""}],"fallback":"Retain",
    "conditions":[{"type":"Ready","status":"False"},{"type":"a]b","status":"Unknown"}]})");
  using enum Predicate::Result;
  const std::vector<std::pair<std::string, Predicate::Result>> cases{
      {"path: word, equals: ready", holds},
      {"path: word, notIn: [a, ready]", fails},
      {R"(path: 'labels["x.y/z"]', in: [u, v])", holds},
      {"path: digits, greaterThan: {path: seven}", holds},
      {"path: digits, atMost: '9'", fails},
      {"path: seven, atLeast: 7", holds},
      {"path: seven, lessThan: 7", fails},
      {"path: flag, equals: True", holds},
      {"path: 'conditions[type=Ready].status', equals: 'True'", fails},
      {R"(path: 'conditions[type="a]b"].status', equals: True)", fails},
      {"path: 'conditions[type=Error].status', equals: 'True'", unreadable},
      {"path: 'conditions[type=Error].status', default: 'False', equals: 'True'", fails},
      {"path: 'conditions[type=Error]', exists: false", holds},
      {"path: missing, default: 0, equals: {path: absent, default: 0}", holds},
      {"path: blank, default: x, equals: x", holds},
      {"path: 'items[*].p', default: Delete, equals: Retain", fails},
      {"path: 'items[*].p', default: Delete, equals: Retain, for: some", holds},
      {"path: 'items[*].p', default: {path: fallback, default: Delete}, equals: Retain", holds},
      {"path: 'none[*].p', default: Delete, equals: Delete", holds},
      {"path: 'none[*].p', equals: x", unreadable},
      {"path: word, atMost: 3", unreadable},
      {"path: word, notEquals: 3", unreadable},
      {"path: labels, equals: x", unreadable},
      {"path: 'word[*]', default: x, equals: x", unreadable},
      {"path: word.deeper, exists: true", unreadable},
  };
  for (const auto& [text, expected] : cases) {
    INFO(text);
    CHECK(Predicate::read(Field::documents({"", '{' + text + '}'}).front()).test({object.root()}) == expected);
  }
}

TEST_CASE("a selector follows Kubernetes on labels that are missing") {
  const auto selects = [](const std::string& expression) {
    const Selector selector = readSelector(Field::documents({"", "matchExpressions: [{" + expression + "}]"}).front());
    return selector.selects(Document::parse(Object().labelled("a", "1").json()).root());
  };
  CHECK(selects("key: a, operator: In, values: [1, 2]"));
  CHECK(selects("key: b, operator: NotIn, values: [1]"));
  CHECK(selects("key: b, operator: DoesNotExist"));
  CHECK_FALSE(selects("key: a, operator: NotIn, values: [1]"));
  CHECK_FALSE(selects("key: b, operator: Exists"));
}

TEST_CASE("a name is only made from values that are all there") {
  const Document object = Document::parse(R"({"a":"x","n":2,"empty":"","map":{}})");
  CHECK(Template::parse("{a}-{n}").name(object.root()) == "x-2");
  for (const char* const text : {"{a}-{b}", "{empty}", "{map}"}) {
    CHECK_FALSE(Template::parse(text).name(object.root()));
  }
  CHECK(Template::parse("{a} {b}").message(object.root()) == "x (unset)");
}

}  // namespace
}  // namespace ownerguard::test
