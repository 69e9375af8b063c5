
#include "policies/load/settings.h"

#include "base/text.h"
#include "policies/model/documents.h"

namespace ownerguard {
namespace {

std::string readApiGroup(const Field& field) {
  std::string group = field.text();
  if (!group.empty() && group != "*" && !isDnsSubdomain(group)) {
    field.fail(inQuotes(group) + R"( is not an API group; the core group is "")");
  }
  return group;
}

GroupResource readGuardedResource(const Field& field, const Scope& scope) {
  const std::string text = field.text();
  const std::size_t dot = text.find('.');
  if (!isDnsSubdomain(text)) {
    field.fail(inQuotes(text) + " is not a resource; write its plural and its group, such as statefulsets.apps");
  }
  GroupResource resource{dot == std::string::npos ? "" : text.substr(dot + 1), text.substr(0, dot), field.location()};
  if (!scope.hasGroup(resource.group)) {
    field.fail("its group is not among apiGroups");
  }
  return resource;
}

void readExemptions(const Field& field, Scope& scope) {
  field.allowKeys({"namespaces", "users", "groups"});
  scope.exemptWriters = {field["users"].patterns(), field["groups"].patterns()};
  scope.exemptNamespaces = readNamespacePatterns(field["namespaces"]);
}

TrashSettings readTrash(const Field& field) {
  field.allowKeys({"enabled", "keepFor", "maxKeepFor"});
  const auto duration = [](const Field& given, std::int64_t fallback) {
    const auto seconds = given.isSet() ? parseKeepFor(given.text()) : fallback;
    if (!seconds) {
      given.fail(inQuotes(given.text()) + " is not a duration such as 30m or 72h, of at most 100 years");
    }
    return *seconds;
  };
  return {field.isSet() ? std::optional(!field["enabled"].isSet() || field["enabled"].boolean()) : std::nullopt,
          {duration(field["keepFor"], TrashTerms().keepFor), duration(field["maxKeepFor"], TrashTerms().maxKeepFor)}};
}

}  // namespace

bool NamespaceSet::holds(const GroupKind& kind, const std::string& ns, Value object, Evidence& evidence) const {
  const bool isNamespace = kind == kNamespaceKind;
  const std::string home = isNamespace ? object["metadata"]["name"].string() : ns;
  if (home.empty() || matchesAny(names, home) || selector.requirements.empty()) {
    return !home.empty() && matchesAny(names, home);
  }
  const Value labelled = isNamespace ? object : evidence.namespaceNamed(home);
  return labelled.isSet() && selector.selects(labelled);
}

Settings readSettings(const Field& document) {
  Settings settings;
  settings.observe = document["observe"].isTrue();
  settings.strict = document["strict"].isTrue();
  if (settings.observe && settings.strict) {
    document["strict"].fail("cannot be combined with observe");
  }
  for (const auto& [name, field] : document["modes"].entries()) {
    settings.modes.push_back({name, readMode(field), field.location()});
  }
  for (const auto& [name, field] : document["repairs"].entries()) {
    settings.repairs.push_back({name, field.boolean(), field.location()});
  }
  document["enforce"].allowKeys({"rules", "namespaces", "namespaceSelector"});
  settings.enforcedIn = {readNamespacePatterns(document["enforce"]["namespaces"]),
                         readSelector(document["enforce"]["namespaceSelector"])};
  for (const Field& name : document["enforce"]["rules"].items()) {
    settings.enforced.push_back({name.text(), true, name.location()});
  }
  settings.restoreUsers = document["restoreUsers"].patterns();
  settings.trash = readTrash(document["trash"]);
  return settings;
}

SettingsFile loadSettings(const Source& source) {
  const std::vector<Field> documents = Field::documents(source);
  if (documents.empty()) {
    throw InputError(source.name + ":1: the file holds no settings");
  }
  const Field& document = documents.front();
  readKind(document, {"Settings"});
  if (documents.size() > 1) {
    documents[1].fail("a settings file holds one document; put policies in files of their own");
  }
  document.allowKeys({"apiVersion", "kind", "observe", "strict", "modes", "repairs", "policies", "restoreUsers",
                      "exempt", "apiGroups", "guardedResources", "enforce", "trash"});

  SettingsFile file{readSettings(document)};
  Settings& settings = file.settings;
  for (const Field& item : document["policies"].items()) {
    file.policyPaths.push_back({item.text(), item.location()});
  }

  readExemptions(document["exempt"], settings.scope);
  settings.scope.apiGroups = document["apiGroups"].each(readApiGroup);
  if (matchesAny(settings.scope.apiGroups, "*")) {
    settings.scope.apiGroups.clear();
  }
  settings.scope.resources =
      document["guardedResources"].each([&](const Field& item) { return readGuardedResource(item, settings.scope); });
  return file;
}

}  // namespace ownerguard
