#include "policies/model/documents.h"

#include "base/text.h"

namespace ownerguard {

std::vector<Field> objectDocuments(const Source& source) { return Field::documents(source, secretsIn(source.text)); }

std::size_t readKind(const Field& document, const std::vector<std::string_view>& kinds) {
  document.required("apiVersion").choice({"ownerguard.dev/v1"});
  return document.required("kind").choice(kinds);
}

std::string readName(const Field& document) {
  document.allowKeys({"apiVersion", "kind", "metadata", "spec", "status"});
  const Field metadata = document.required("metadata");
  // Helm, Kustomize and the API server add the others, and they mean nothing here.
  metadata.allowKeys({"name", "labels", "annotations", "namespace", "generateName", "selfLink", "uid",
                      "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
                      "deletionGracePeriodSeconds", "ownerReferences", "finalizers", "managedFields"});
  metadata["labels"].entries();
  metadata["annotations"].entries();
  const Field field = metadata.required("name");
  std::string name = field.text();
  // It becomes an audit annotation's key and a metric's label.
  if (!isDnsLabel(name)) {
    field.fail("must be at most 63 lower-case letters, digits and hyphens, with no hyphen at either end");
  }
  return name;
}

Mode readMode(const Field& field) {
  const bool isFalse = field.node().type == Value::Type::boolean && !field.boolean();
  return isFalse ? Mode::off : static_cast<Mode>(field.choice(kModeNames));
}

Exemption readExemption(const Field& field) {
  field.allowKeys({"users", "groups"});
  return {field["users"].patterns(), field["groups"].patterns()};
}

}  // namespace ownerguard
