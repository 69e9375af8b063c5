#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/input/manifest.h"

namespace ownerguard {

// The kind, name, labels and owners of many objects, in little memory. It keeps nothing else of them.
class Census {
 public:
  using Word = std::uint32_t;  // A text, kept once.
  using KindId = std::uint32_t;

  struct Kind {
    GroupKind name;
    std::string apiVersion;
    bool isNamespaced = true;
  };
  struct Named {
    KindId kind;
    Word name;
  };
  struct Object {
    Word ns;
    Word name;
    std::vector<std::pair<Word, Word>> labels;  // Those that a selector could name.
    std::vector<Named> owners;
  };

  Census() { wordOf(""); }

  void add(const Manifest& manifest);

  const std::vector<Kind>& kinds() const { return kinds_; }
  const std::vector<Object>& objectsOf(KindId kind) const { return objects_[kind]; }
  const std::string& textOf(Word word) const { return *texts_[word]; }
  // The custom kinds that have an object of this name, in the namespace or in none.
  std::vector<KindId> customKindsNamed(Word ns, Word name) const;

 private:
  Word wordOf(std::string_view text);
  KindId idOf(const OwnerReference& self);

  std::unordered_map<std::string, Word> words_;
  std::vector<const std::string*> texts_;
  std::map<GroupKind, KindId> kindIds_;  // In lower case, as the garbage collector reads them.
  std::vector<Kind> kinds_;
  std::vector<std::vector<Object>> objects_;
  std::map<std::pair<Word, Word>, std::vector<KindId>> byName_;
};

}  // namespace ownerguard
