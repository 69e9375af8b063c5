#include "server/tools/learn/learn.h"

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "policies/load/scope.h"

namespace ownerguard {
namespace {

using KindId = Census::KindId;
using Object = Census::Object;
using Objects = std::vector<const Object*>;
using Word = Census::Word;

constexpr std::size_t kFewestExamples = 3;
constexpr std::size_t kLongestSelector = 3;
// For one kind and operator, which bounds the work.
constexpr int kMostAttempts = 8;

// A label with a value or, where that is unset, with any.
struct Mark {
  Word key;
  std::optional<Word> value;

  bool isOn(const Object& object) const {
    return std::ranges::any_of(object.labels, [&](const auto& label) {
      return label.first == key && label.second == value.value_or(label.second);
    });
  }
  auto operator<=>(const Mark&) const = default;
};

Objects having(Objects objects, const Mark& mark) {
  std::erase_if(objects, [&](const Object* object) { return !mark.isOn(*object); });
  return objects;
}

// Whether the label's prefix is the API group, or a domain above or below it.
bool isOperatorsOwn(const std::string& key, const std::string& group) {
  const std::string domain = '.' + key.substr(0, key.find('/'));
  return key.find('/') != std::string::npos && (('.' + group).ends_with(domain) || domain.ends_with('.' + group));
}

// Such a label changes with an upgrade or a restore, or says who installed the object.
bool isPassing(const std::string& key, const std::string& value) {
  const std::string lowered = lowerCase(key);
  return lowered.ends_with("version") || lowered.ends_with("hash") || lowered.ends_with("revision") ||
         lowered.ends_with("uid") || value == "Helm" ||
         matchesAny({"helm.sh/*", "velero.io/*", "ownerguard.dev/*", "kustomize.toolkit.fluxcd.io/*",
                     "helm.toolkit.fluxcd.io/*"},
                    key);
}

// Learns about the objects of one kind and one operator.
class Study {
 public:
  Study(const Census& census, KindId kind, std::string group, std::vector<Lesson>& lessons)
      : census_(census), kind_(kind), group_(std::move(group)), lessons_(lessons) {
    std::ranges::transform(census.objectsOf(kind), std::back_inserter(all_),
                           [](const Object& object) { return &object; });
  }

  // `examples` have an owner in the operator's group.
  void learnOwners(Objects examples) {
    std::set<Mark> tried;
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      const std::vector<std::pair<Mark, std::size_t>> marks = marksOf(examples);
      const auto next = std::ranges::find_if(marks, [&](const auto& one) { return tried.insert(one.first).second; });
      if (next == marks.end()) {
        return;
      }
      const Objects supporting = having(examples, next->first);
      const std::set<KindId> usual = usualOwnersOf(supporting);
      const auto contradicts = [&](const Object* object) {
        return std::ranges::any_of(object->owners,
                                   [&](const Census::Named& owner) { return !usual.contains(owner.kind); }) ||
               (!object->owners.empty() && !isOwnedByOperator(*object));
      };
      if (const auto selected = conclude({next->first}, supporting, contradicts, usual, "")) {
        std::erase_if(examples, [&](const Object* object) { return std::ranges::binary_search(*selected, object); });
      }
    }
  }

  // In `examples`, the label names an object of the owner's kind. Returns whether that makes a lesson.
  bool learnLabel(Word key, KindId owner, const Objects& examples) {
    const auto contradicts = [&](const Object* object) { return !std::ranges::binary_search(examples, object); };
    return conclude({{key, {}}}, examples, contradicts, {owner}, census_.textOf(key)).has_value();
  }

 private:
  bool isOwnedByOperator(const Object& object) const {
    return std::ranges::any_of(
        object.owners, [&](const Census::Named& owner) { return census_.kinds()[owner.kind].name.group == group_; });
  }

  static std::set<KindId> usualOwnersOf(const Objects& objects) {
    std::map<KindId, std::set<const Object*>> owned;
    std::set<KindId> usual;
    for (const Object* const object : objects) {
      for (const Census::Named& owner : object->owners) {
        if (!usual.contains(owner.kind) && owned[owner.kind].insert(object).second &&
            owned[owner.kind].size() == kFewestExamples) {
          usual.insert(owner.kind);
        }
      }
    }
    return usual;
  }

  int rankOf(const Mark& mark) const {
    const std::string& key = census_.textOf(mark.key);
    const std::vector<std::string> usual{"app.kubernetes.io/managed-by", "app.kubernetes.io/name", "app", "application",
                                         "app.kubernetes.io/component"};
    const auto position = static_cast<int>(std::ranges::find(usual, key) - usual.begin());
    // Any chart's objects have a label such as `app`, so its presence says least.
    return isOperatorsOwn(key, group_) ? -1 : mark.value ? position : 2 * static_cast<int>(usual.size()) - position;
  }

  // What marks enough of the objects as the operator's, whichever instance they belong to, the most telling first.
  std::vector<std::pair<Mark, std::size_t>> marksOf(const Objects& objects) const {
    std::map<Mark, std::size_t> counts;
    for (const Object* const object : objects) {
      for (const auto& [key, value] : object->labels) {
        const bool namesOwner = std::ranges::count(object->owners, value, &Census::Named::name) > 0;
        const std::string& text = census_.textOf(key);
        const bool isAnyCharts = text == "app" || text.starts_with("app.kubernetes.io/");
        if (!namesOwner || !isAnyCharts) {
          ++counts[{key, namesOwner || isOperatorsOwn(text, group_) ? std::nullopt : std::optional(value)}];
        }
      }
    }
    std::vector<std::pair<Mark, std::size_t>> marks;
    std::ranges::copy_if(counts, std::back_inserter(marks), [&](const auto& one) {
      return one.second >= kFewestExamples &&
             !isPassing(census_.textOf(one.first.key), census_.textOf(one.first.value.value_or(0)));
    });
    std::ranges::sort(marks, {}, [&](const auto& one) {
      return std::tuple{objects.size() - one.second, rankOf(one.first), census_.textOf(one.first.key),
                        census_.textOf(one.first.value.value_or(0))};
    });
    return marks;
  }

  // Narrows the selector by what all examples share until nothing contradicts it. Returns what it then selects.
  std::optional<Objects> conclude(std::vector<Mark> marks, const Objects& examples,
                                  const std::function<bool(const Object*)>& contradicts, const std::set<KindId>& owners,
                                  const std::string& label) {
    Objects selected = having(all_, marks.front());
    const auto contradictions = [&](const Objects& objects) { return std::ranges::count_if(objects, contradicts); };
    // A name alone, in a label that anyone may use, would tie other people's objects to the operator.
    bool isVague = !label.empty() && !isOperatorsOwn(label, group_);
    for (const auto& [mark, count] : marksOf(examples)) {
      if (count < examples.size() || marks.size() == kLongestSelector) {
        break;
      }
      if (Objects fewer = having(selected, mark);
          mark.key != marks.front().key &&
          (std::exchange(isVague, false) || contradictions(fewer) < contradictions(selected))) {
        selected = std::move(fewer);
        marks.push_back(mark);
      }
    }
    if (examples.size() < kFewestExamples || contradictions(selected) > 0) {
      return {};
    }
    Lesson& lesson = lessons_.emplace_back(Lesson{group_, census_.kinds()[kind_], {}, {}, label, examples.size()});
    for (const auto& [key, value] : marks) {
      lesson.selector.requirements.push_back(
          {census_.textOf(key), std::vector(value ? 1 : 0, census_.textOf(value.value_or(0)))});
    }
    std::ranges::transform(owners, std::back_inserter(lesson.owners),
                           [&](KindId owner) { return census_.kinds()[owner]; });
    std::ranges::sort(lesson.owners, {}, &Census::Kind::name);
    return selected;
  }

  const Census& census_;
  KindId kind_;
  std::string group_;
  std::vector<Lesson>& lessons_;
  Objects all_;  // By address, as is every list that is made from it.
};

using Examples = std::map<std::pair<Word, KindId>, Objects>;  // By the label, and the kind that it names.

// An object with no custom owner counts only if it holds data: of any other, a namesake is more likely chance.
Examples findNamingLabels(const Census& census, KindId kind) {
  const GroupKind& name = census.kinds()[kind].name;
  const auto isCustom = [&](const Census::Named& owner) {
    return !matchesAny(builtInGroups(), census.kinds()[owner.kind].name.group);
  };
  Examples examples;
  for (const Object& object : census.objectsOf(kind)) {
    const bool isLoose = (name == kClaimKind || name == kSecretKind) && std::ranges::none_of(object.owners, isCustom);
    for (const auto& [key, value] : object.labels) {
      const auto isOwner = [&](const Census::Named& owner) { return owner.name == value && isCustom(owner); };
      const auto owner = std::ranges::find_if(object.owners, isOwner);
      for (const KindId named : isLoose || owner != object.owners.end() ? census.customKindsNamed(object.ns, value)
                                                                        : std::vector<KindId>()) {
        if (isLoose || named == owner->kind) {
          examples[{key, named}].push_back(&object);
        }
      }
    }
  }
  return examples;
}

// A database, its monitor and its certificate often share one name. The label is taken to mean the kind that it names
// most often; then the one whose group it is in; then the one that it names most often on that kind's own dependents.
void learnLabels(const Census& census, const std::vector<Examples>& byKind, const std::function<bool(KindId)>& isNew,
                 std::vector<Lesson>& lessons) {
  std::map<std::pair<Word, KindId>, std::size_t> references;
  for (const Examples& examples : byKind) {
    for (const auto& [naming, objects] : examples) {
      references[naming] += std::ranges::count_if(objects, [&](const Object* object) {
        return std::ranges::count(object->owners, naming.second, &Census::Named::kind) > 0;
      });
    }
  }
  for (KindId kind = 0; kind < byKind.size(); ++kind) {
    const Examples& examples = byKind[kind];
    const auto weightOf = [&](const std::pair<Word, KindId>& naming) {
      return std::tuple{examples.at(naming).size(),
                        isOperatorsOwn(census.textOf(naming.first), census.kinds()[naming.second].name.group),
                        references[naming]};
    };
    const auto hasRival = [&](const std::pair<Word, KindId>& naming) {
      return std::any_of(examples.lower_bound({naming.first, 0}), examples.lower_bound({naming.first + 1, 0}),
                         [&](const auto& other) {
                           return other.first != naming && weightOf(other.first) >= weightOf(naming) &&
                                  std::ranges::binary_search(other.second, examples.at(naming).front());
                         });
    };
    std::vector<std::pair<Word, KindId>> namings;
    for (const auto& [naming, objects] : examples) {
      if (objects.size() >= kFewestExamples && isNew(naming.second) && !hasRival(naming)) {
        namings.push_back(naming);
      }
    }
    std::ranges::sort(namings, std::greater(),
                      [&](const auto& naming) { return std::pair{weightOf(naming), census.textOf(naming.first)}; });
    std::set<KindId> learnt;  // One label for each is enough.
    for (const auto& [key, owner] : namings) {
      if (!learnt.contains(owner) && Study(census, kind, census.kinds()[owner].name.group, lessons)
                                         .learnLabel(key, owner, examples.at({key, owner}))) {
        learnt.insert(owner);
      }
    }
  }
}

// One that a policy can name.
bool isWellFormed(const Census::Kind& kind) {
  const auto& [group, name] = kind.name;
  const char first = isDnsLabel(lowerCase(name)) ? name.front() : '0';
  return (group.empty() || (isDnsSubdomain(group) && group != "v1" && group != "core")) && first >= 'A' &&
         (first <= 'Z' || !matchesAny(builtInGroups(), group));
}

}  // namespace

std::vector<Lesson> learn(const Census& census, const std::set<std::string>& known) {
  const auto isNew = [&](KindId kind) {
    const std::string& group = census.kinds()[kind].name.group;
    return !known.contains(group) && !matchesAny(builtInGroups(), group);
  };
  std::vector<Lesson> lessons;
  std::vector<Examples> namingLabels;
  for (KindId kind = 0; kind < census.kinds().size(); ++kind) {
    std::map<std::string, Objects> byOperator;
    for (const Object& object : census.objectsOf(kind)) {
      for (const Census::Named& owner : object.owners) {
        if (Objects* const owned = isNew(owner.kind) ? &byOperator[census.kinds()[owner.kind].name.group] : nullptr;
            owned != nullptr && (owned->empty() || owned->back() != &object)) {
          owned->push_back(&object);
        }
      }
    }
    for (auto& [group, owned] : byOperator) {
      Study(census, kind, group, lessons).learnOwners(std::move(owned));
    }
    namingLabels.push_back(findNamingLabels(census, kind));
  }
  learnLabels(census, namingLabels, isNew, lessons);
  std::erase_if(lessons, [](const Lesson& lesson) {
    return !isWellFormed(lesson.kind) || !std::ranges::all_of(lesson.owners, isWellFormed) ||
           std::ranges::count(exemptKinds(), lesson.kind.name) > 0;
  });
  std::ranges::stable_sort(lessons, {}, [](const Lesson& lesson) {
    return std::tuple{lesson.group, !lesson.label.empty(), lesson.kind.name};
  });
  return lessons;
}

std::set<std::string> groupsIn(const std::vector<Policy>& policies) {
  std::set<std::string> groups;
  for (const Policy& policy : policies) {
    for (const PolicyRule& rule : policy.rules) {
      std::ranges::transform(rule.clause->ownerKinds(), std::inserter(groups, groups.end()), &GroupKind::group);
    }
  }
  return groups;
}

}  // namespace ownerguard
