#pragma once

#include <string>
#include <vector>

#include "base/field.h"
#include "policies/match/predicate.h"
#include "policies/match/template.h"
#include "policies/model/evidence.h"
#include "policies/model/labels.h"

namespace ownerguard {

// The objects that one rule of a policy is about.
struct Match {
  struct Kind {
    GroupKind name;        // The kind may be `*`, and then the group too.
    std::string resource;  // Optional. It narrows the registration for DELETE.

    bool isWildcard() const { return name.kind == "*"; }
    bool covers(const GroupKind& kind) const { return name.covers(kind); }
  };

  std::vector<Kind> kinds{};
  std::vector<std::string> namespaces{};
  Selector selector{};
  std::vector<Predicate> when{};
  std::vector<std::string> users{};
  Selector namespaceSelector{};

  enum class Kinds { required, allByDefault };
  static Match read(const Field& field, Kinds demand = Kinds::required);

  bool hasKind(const GroupKind& kind) const;
  // Tests `object`, which is the write's subject or stands for it. A missing object never matches.
  bool matches(const Write& write, Value object, Evidence& evidence) const;
  // The same, whatever its Namespace's labels.
  bool mayMatch(const Write& write, Value object) const;
  // Whether the stored object matched. Not where a test is about the change itself.
  bool matchedBefore(const Write& write, Evidence& evidence) const;
  bool readsOld() const;
  // Whether an object's metadata is enough to tell.
  bool readsOnlyMetadata() const;
  // Reads a template that is filled from the matched objects, and refuses one that would print a Secret's data.
  Template readTemplate(const Field& field) const;
};

// A namespace, or the start of one followed by `*`.
bool isNamespacePattern(const std::string& text);

// A list of those.
std::vector<std::string> readNamespacePatterns(const Field& field);

// Reads `group` and `kind`, from a map that may also hold `otherKeys`.
GroupKind readGroupKind(const Field& field, std::vector<std::string_view> otherKeys = {});

// The same, where the kind may be `*`, and then the group too.
GroupKind readKindPattern(const Field& field, std::vector<std::string_view> otherKeys = {});

// An object that a rule finds by a name made from the matched one.
struct NamedObject {
  GroupKind kind{};
  Template name{};

  static NamedObject read(const Field& field, const Match& match, std::vector<std::string_view> otherKeys = {});
};

// Reads `matchLabels` and `matchExpressions`.
Selector readSelector(const Field& field);

// Returns the key, or fails at `place`.
std::string checkedLabelKey(const std::string& key, const Field& place);

}  // namespace ownerguard
