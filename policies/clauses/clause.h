#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "policies/graph/protection.h"
#include "policies/graph/ties.h"
#include "policies/match/match.h"
#include "policies/model/finding.h"
#include "policies/model/repair.h"
#include "policies/rules/rule.h"

namespace ownerguard {

class Clause;

// The writes that a clause has to see. It is asked about no others, and registration sends no others.
struct Need {
  // `anyDeletion` is every write that deletes, whether its own object matches or not. No review is `pruning`.
  enum class Write { none, ownersOrMatchChange, matchChanges, statusChanges, deletion, anyDeletion, pruning };
  struct Owner {
    std::optional<GroupKind> kind{};  // Any, where unset. These kinds may be `*`.
    bool isController = false;
    std::vector<GroupKind> except{};

    bool fits(const OwnerReference& owner) const;
  };

  Write on = Write::none;
  std::vector<Owner> withOwner{};               // The object has one of these,
  std::optional<std::vector<Owner>> without{};  // or else, where this is set, it has none of these.
  bool repairs = false;
  bool repairsOnAnyWrite = false;

  bool isMetBy(const Owners& owners) const;
  bool isMetBy(const ownerguard::Write& write, Phase phase) const;
};

struct PolicyRule {
  Match match;
  std::shared_ptr<const Clause> clause;
  std::optional<Template> message;
  Severity severity;
  Field source;
};

// Whether the rule protects the object from this user's DELETE of something above it.
bool protects(const PolicyRule& rule, const StoredObject& object, Value content, const User& user, Evidence& evidence);

// How a write breaks one rule of a policy.
struct Breach {
  std::string problem{};
  std::string effect{};  // A rule's `message` takes the place of these two.
  std::string fix{};
  Severity severity = Severity::full;
  bool stored = false;               // The write did not introduce it: it may be repaired, but is not reported.
  std::function<Repair()> repair{};  // Empty where there is none. It may look objects up.
};

struct ClauseInput {
  const Write& write;
  Evidence& evidence;
  std::span<const PolicyRule* const>
      matched;                       // The rules that apply to the object, so that repairs do not undo each other.
  DeletionSearch* search = nullptr;  // Only for a DELETE.
  std::function<bool(const StoredObject&)> isExempt{};
};

// What one rule of a policy demands. Immutable.
class Clause {
 public:
  struct ModeChange {
    const Rule* rule;
    Mode mode;
    bool isRaise;
    Field source;
  };
  using Warn = std::function<void(const Field&, std::string_view cause)>;

  virtual ~Clause() = default;

  const Need& need() const { return need_; }
  bool isProtection() const { return need_.on == Need::Write::anyDeletion; }
  // Whether it judges no write, and only bears on what other rules find.
  bool onlyInforms() const { return need_.on == Need::Write::none || need_.on == Need::Write::pruning; }
  // Whether a review has to test its rule's `match`.
  virtual bool bearsOnReviews() const { return true; }

  // For a write that it needs, to an object that `rule` matches. The result refers to the arguments.
  virtual std::optional<Breach> judge(const PolicyRule&, const ClauseInput&) const { return {}; }
  // Whether no repair may add this reference.
  virtual bool forbids(const OwnerReference&) const { return false; }
  // What is to control the object in place of this controller, once it exists.
  virtual const NamedObject* successorOf(const OwnerReference&) const { return nullptr; }
  // Leaving a forbidden controller for a permitted one is what a policy asks for.
  virtual bool expectsHandover(const OwnerReference& from, const OwnerReference& to) const {
    return forbids(from) && !forbids(to);
  }
  // Warns about what in it can never take effect.
  virtual void inspect(const PolicyRule&, const Warn&) const {}

  // For `explain`: what one that has no finding to show says of the objects that match. Otherwise "".
  virtual std::string explain(const PolicyRule&) const { return ""; }
  // The kinds of owner that it names.
  virtual std::vector<GroupKind> ownerKinds() const;
  // Null where it leaves the mode of that rule alone.
  virtual const ModeChange* changeTo(const Rule&) const { return nullptr; }
  // Who may delete an object that it protects.
  virtual Exemption exceptBy() const { return {}; }
  // Adds what ties the objects that match to an owner that no reference shows.
  virtual void addTo(Ties&, const Match&) const {}

 protected:
  Need need_;
};

// What a clause is read from.
struct ClauseSource {
  Field field;
  const Match& match;
  bool isAboutStatus;
};

// A clause's own file ends by instantiating this, so that the list needs no header of it.
template <typename Type>
std::shared_ptr<const Clause> readClause(const ClauseSource& source);

// Throws InputError.
PolicyRule readPolicyRule(const Field& field, bool isAboutStatus);

}  // namespace ownerguard
