#include "server/tools/learn/census.h"

#include <algorithm>

#include "base/text.h"
#include "policies/model/labels.h"
#include "policies/model/write.h"

namespace ownerguard {

Census::Word Census::wordOf(std::string_view text) {
  const auto [entry, isNew] = words_.try_emplace(std::string(text), static_cast<Word>(texts_.size()));
  if (isNew) {
    texts_.push_back(&entry->first);
  }
  return entry->second;
}

Census::KindId Census::idOf(const OwnerReference& self) {
  const auto [entry, isNew] =
      kindIds_.try_emplace({std::string(self.group()), lowerCase(self.kind)}, static_cast<KindId>(kinds_.size()));
  if (isNew) {
    kinds_.push_back({self.groupKind(), self.apiVersion});
    objects_.emplace_back();
  } else if (self.kind != entry->first.kind) {
    kinds_[entry->second].name.kind = self.kind;
  }
  return entry->second;
}

void Census::add(const Manifest& manifest) {
  const Value metadata = manifest.metadata();
  const KindId kind = idOf(manifest.self());
  Object object{wordOf(metadata["namespace"].text()), wordOf(metadata["name"].text()), {}, {}};
  kinds_[kind].isNamespaced = object.ns != 0;
  metadata["labels"].forEachMember([&](std::string_view key, Value value) {
    if (isLabelKey(key) && value.isString() && isLabelValue(value.text())) {
      object.labels.emplace_back(wordOf(key), wordOf(value.text()));
    }
  });
  for (const OwnerReference& owner : readOwners(manifest.object)) {
    object.owners.push_back({idOf(owner), wordOf(owner.name)});
  }
  // A dump may hold an object twice, which makes it no second example.
  std::vector<KindId>& namesakes = byName_[{object.ns, object.name}];
  if (std::ranges::count(namesakes, kind) == 0) {
    namesakes.push_back(kind);
    objects_[kind].push_back(std::move(object));
  }
}

std::vector<Census::KindId> Census::customKindsNamed(Word ns, Word name) const {
  std::vector<KindId> kinds;
  for (const Word home : ns == 0 ? std::vector<Word>{0} : std::vector<Word>{ns, 0}) {
    if (const auto found = byName_.find({home, name}); found != byName_.end()) {
      std::ranges::copy_if(found->second, std::back_inserter(kinds),
                           [&](KindId kind) { return !matchesAny(builtInGroups(), kinds_[kind].name.group); });
    }
  }
  return kinds;
}

}  // namespace ownerguard
