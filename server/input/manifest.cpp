#include "server/input/manifest.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "server/input/dump_stream.h"

namespace ownerguard {
namespace {

// Keys, and positions in lists.
using Place = std::vector<std::string>;
using Complain = std::function<void(const Place&, std::string_view cause)>;

constexpr std::string_view kNotUnicode = "the text is neither UTF-8 nor UTF-16";

bool isPlainWord(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter <= '~'; });
}

void checkTypes(const Manifest& manifest, const Complain& complain) {
  const auto checkText = [&](Value value, const Place& place, bool required) {
    if (value.isSet() && !value.isString()) {
      complain(place, "must be a string; put it in quotes");
    } else if (required && value.text().empty()) {
      complain(place, "is required");
    } else if (value.text().find(kReplacement) != std::string_view::npos) {
      complain(place, kNotUnicode);
    }
  };
  const auto checkShape = [&](Value value, Value::Type type, const Place& place, std::string_view cause) {
    if (value.isSet() && value.type() != type) {
      complain(place, cause);
    }
  };
  // YAML takes a comment in another style, or a space of another kind, for part of a key. The field would go unread.
  const auto checkKeys = [&](Value map, Place place) {
    for (const auto& [key, value] : map.members()) {
      if (!isPlainWord(key)) {
        place.emplace_back(key);
        complain(place, inQuotes(escaped(key)) + " is not a field's name");
      }
    }
  };
  checkKeys(manifest.object, {});
  checkKeys(manifest.metadata(), {"metadata"});
  for (const char* const key : {"apiVersion", "kind"}) {
    if (const std::string_view text = manifest.object[key].text(); !isPlainWord(text)) {
      complain({key}, inQuotes(escaped(text)) + " is not one word");
    }
  }
  if (!manifest.object.isMap() || manifest.apiVersion.empty() || manifest.kind.empty()) {
    complain({}, "expected a Kubernetes object, with apiVersion and kind");
  }
  if (manifest.isReview()) {
    return;
  }
  const Value metadata = manifest.metadata();
  checkShape(metadata, Value::Type::map, {"metadata"}, "must be a map");
  checkText(metadata["name"], {"metadata", "name"}, metadata["generateName"].text().empty());
  for (const char* const key : {"namespace", "uid", "resourceVersion"}) {
    checkText(metadata[key], {"metadata", key}, false);
  }
  for (const std::string map : {"labels", "annotations"}) {
    checkShape(metadata[map], Value::Type::map, {"metadata", map}, "must be a map");
    for (const auto& [key, value] : metadata[map].members()) {
      if (key.find(kReplacement) != std::string_view::npos) {
        complain({"metadata", map, std::string(key)}, kNotUnicode);
      }
      if (!value.isString() || (map == "labels" && !isPlainWord(value.text()))) {
        checkText(value, {"metadata", map, std::string(key)}, false);
      }
    }
  }
  checkShape(metadata["ownerReferences"], Value::Type::list, {"metadata", "ownerReferences"}, "must be a list");
  int position = 0;
  for (const Value owner : metadata["ownerReferences"].items()) {
    const std::string index = std::to_string(position++);
    const auto place = [&](const char* key) { return Place{"metadata", "ownerReferences", index, key}; };
    checkKeys(owner, {"metadata", "ownerReferences", index});
    if (!owner.isMap()) {
      complain({"metadata", "ownerReferences"}, "must be a list of maps");
    }
    for (const char* const key : {"apiVersion", "kind", "name", "uid"}) {
      checkText(owner[key], place(key), true);
    }
    for (const char* const key : {"controller", "blockOwnerDeletion"}) {
      checkShape(owner[key], Value::Type::boolean, place(key), "must be true or false, with no quotes");
    }
  }
}

Manifest identify(Document document, Value object, std::string_view listVersion, std::string_view listKind) {
  Manifest manifest{std::move(document), object, object["apiVersion"].string(), object["kind"].string()};
  if (manifest.kind.empty() && manifest.apiVersion.empty() && listKind.ends_with("List")) {
    manifest.apiVersion = listVersion;
    manifest.kind = listKind.substr(0, listKind.size() - std::string_view("List").size());
  }
  return manifest;
}

Manifest fromYaml(const Field& field, std::string_view listVersion, std::string_view listKind) {
  const Document document = toDocument(field);
  Manifest manifest = identify(document, document.root(), listVersion, listKind);
  manifest.file = field.file();
  manifest.line = field.node().line;
  checkTypes(manifest, [&](const Place& place, std::string_view cause) {
    Field at = field;
    for (const std::string& step : place) {
      at = at.node().type == Value::Type::list ? at.items().at(std::stoul(step)) : at[step];
    }
    at.fail(cause);
  });
  return manifest;
}

// As far as the list has been read.
std::string_view stated(const YamlNode* list, std::string_view key) {
  if (list == nullptr) {
    return "";
  }
  const auto found = std::ranges::find(list->entries, key, &YamlNode::Entry::key);
  return found == list->entries.end() ? "" : std::string_view(found->value->text);
}

// Go prints a list with no items as null.
bool isEmptyList(std::string_view kind, bool hasItems, bool hasName) {
  return !hasItems && (kind == "List" || (kind.ends_with("List") && !hasName));
}

// Like kubectl, this takes anything with `items` for a list.
void visitYaml(const Field& field, std::string_view listVersion, std::string_view listKind,
               const ManifestVisitor& visit) {
  const YamlNode& node = field.node();
  const bool isWrapper = field.isMap() && (field["items"].node().type == Value::Type::list ||
                                           isEmptyList(stated(&node, "kind"), field["items"].isSet(),
                                                       field["metadata"].isMap() && field["metadata"]["name"].isSet()));
  if (node.type == Value::Type::list || isWrapper) {
    for (const Field& item : (isWrapper ? field["items"] : field).items()) {
      visitYaml(item, stated(&node, "apiVersion"), stated(&node, "kind"), visit);
    }
  } else if (field.isSet()) {
    visit(fromYaml(field, listVersion, listKind));
  }
}

bool hasDuplicateKey(Value value, int depth = 0) {
  constexpr int kDeepest = 4;  // That of an owner's fields.
  bool found = false;
  if (value.isList() && depth < kDeepest) {
    value.forEachItem([&](Value item) { found = found || hasDuplicateKey(item, depth + 1); });
  } else if (value.isMap() && depth < kDeepest) {
    std::vector<Value::Member> members = value.members();
    std::ranges::sort(members, {}, &Value::Member::first);
    found = std::ranges::adjacent_find(members, {}, &Value::Member::first) != members.end() ||
            std::ranges::any_of(members, [&](const Value::Member& member) {
              return member.first != "managedFields" && hasDuplicateKey(member.second, depth + 1);
            });
  }
  return found;
}

void visitJson(const Manifest& outer, Value object, Value list, const ManifestVisitor& visit) {
  // Of two keys a Value has the first, and Kubernetes the last.
  if (hasDuplicateKey(object)) {
    const Document last = Document::parse(nlohmann::json::parse(object.json()).dump());
    return visitJson({.document = last, .file = outer.file, .line = outer.line}, last.root(), list, visit);
  }
  if (object["items"].isList() ||
      isEmptyList(object["kind"].text(), object["items"].isSet(), object["metadata"]["name"].isSet())) {
    for (const Value item : object["items"].items()) {
      visitJson(outer, item, object, visit);
    }
    return;
  }
  Manifest manifest = identify(outer.document, object, list["apiVersion"].text(), list["kind"].text());
  manifest.file = outer.file;
  manifest.line = outer.line;
  checkTypes(manifest, [&](const Place& place, std::string_view cause) {
    throw InputError(
        fmt::format("{}: {}{}{}", manifest.location(), printable(join(place, ".")), place.empty() ? "" : ": ", cause));
  });
  visit(manifest);
}

// Returns whether there is a document.
bool readYaml(DumpStream& stream, const ManifestVisitor& visit) {
  // The items of a typed list leave their kind to the list, which states it last where keys are sorted. From the first
  // such item on they wait, with their lines, as JSON.
  std::map<const YamlNode*, std::vector<std::pair<std::string, int>>> waiting;
  bool hasDocuments = false;
  streamYaml(
      stream.name(), [&] { return stream.read(); },
      [&](const YamlPart& part) {
        hasDocuments = true;
        const Field field = Field::of(part, stream.name());
        const std::string_view version = stated(part.wrapper, "apiVersion");
        const std::string_view kind = stated(part.wrapper, "kind");
        if (const auto items = waiting.extract(part.node.get())) {
          const Document list = toDocument(field);
          for (const auto& [json, line] : items.mapped()) {
            const Document item = Document::parse(json);
            visitJson({.document = item, .file = stream.name(), .line = line}, item.root(), list.root(), visit);
          }
        } else if (part.wrapper != nullptr && (version.empty() || kind.empty()) &&
                   (stated(part.node.get(), "kind").empty() || waiting.contains(part.wrapper))) {
          // A mistake is best found now, while each field still has its line.
          visitYaml(field, "v1", "WaitingList", [](const Manifest&) {});
          const auto& item = waiting[part.wrapper].emplace_back(toDocument(field).root().json(), part.node->line);
          stream.noteObject(item.second, item.first.size());
        } else {
          stream.noteObject(part.node->line);
          visitYaml(field, version, kind, visit);
        }
      });
  return hasDocuments;
}

}  // namespace

Manifest readManifest(const Field& field) { return fromYaml(field, "", ""); }

bool readManifestFile(const std::string& path, const ManifestVisitor& visit) {
  bool hasDocuments = false;
  DumpStream stream(path);
  const bool isJson = splitJson(stream, [&](const Document& document, int line, Value list) {
    hasDocuments = true;
    visitJson({.document = document, .file = stream.name(), .line = line}, document.root(), list, visit);
  });
  return isJson || readYaml(stream, visit) || hasDocuments;
}

}  // namespace ownerguard
