#include "server/input/writes.h"

#include <ctime>

namespace ownerguard {

Write writeOf(const Manifest& manifest, std::string ns, Lookup& kinds) {
  const OwnerReference self = manifest.self();
  return {.kind = manifest.groupKind(),
          .version = std::string(self.version()),
          .resource = kinds.kind({std::string(self.group()), "", self.kind}).plural,
          .ns = std::move(ns),
          .name = self.name,
          .object = manifest.object,
          .owners = readOwners(manifest.object),
          .origin = Origin::file,
          .time = std::time(nullptr)};
}

Write storedWriteOf(const Manifest& manifest, std::string ns, Lookup& kinds, const Survey& survey) {
  Write write = writeOf(manifest, std::move(ns), kinds);
  write.operation = Operation::update;
  write.origin = Origin::storage;
  write.survey = &survey;
  return write;
}

Write storedWriteOf(const StoredObject& whole, Evidence& evidence) {
  return {.operation = Operation::update,
          .kind = whole.self.groupKind(),
          .version = std::string(whole.self.version()),
          .resource = evidence.kind(kindOf(whole.self)).plural,
          .ns = whole.ns,
          .name = whole.self.name,
          .object = whole.content.root(),
          .owners = whole.owners,
          .origin = Origin::storage,
          .time = std::time(nullptr)};
}

}  // namespace ownerguard
