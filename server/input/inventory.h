#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>

#include "policies/model/lookup.h"
#include "server/input/manifest.h"
#include "server/lookup/known_kinds.h"

namespace ownerguard {

// Objects from files or from a sweep, as a Lookup.
class Inventory : public Lookup {
 public:
  // What it means that an object is not here.
  enum class Coverage {
    partial,    // Nothing: the answer is unknown.
    seenKinds,  // It is absent if there are others of its kind, as in a dump.
    complete,   // It is absent.
  };

  struct Entry {
    StoredObject object{};
    std::string json{};  // Only where it was asked for.
  };

  // A cluster, where one is given, answers for kinds and for every object that is not here.
  explicit Inventory(Coverage coverage, Lookup* cluster = nullptr, std::string defaultNamespace = "default")
      : coverage_(coverage), cluster_(cluster), defaultNamespace_(std::move(defaultNamespace)) {}

  // Null where the object is here already. Entries never move.
  Entry* add(const Manifest& manifest, bool keepJson);
  // Adds all with their JSON, whether a CRD comes before its objects or after. Of two with one name, the first counts.
  void addAll(const std::vector<Manifest>& manifests);
  // The manifest is what is stored of an object that is here.
  void markTerminating(const Manifest& manifest);

  std::string namespaceOf(const Manifest& manifest);
  const Entry* entry(const GroupKind& kind, const std::string& ns, const std::string& name) const;
  const std::deque<Entry>& entries() const { return entries_; }
  const KnownKinds& kinds() const { return kinds_; }

  KindAnswer kind(const KindQuery& query) override;
  std::vector<ObjectAnswer> find(const std::vector<ObjectQuery>& queries) override;
  std::vector<std::string> list(const std::vector<ListQuery>& queries, const ListVisitor& visit) override;
  // A dry run does not know who will write, and takes them to have every permission.
  ObjectAnswer permissionToDelete(const Write&) override { return {Presence::present}; }

 private:
  using Visitor = std::function<bool(const StoredObject&, Value)>;

  void learn(const Manifest& manifest) {
    kinds_.learnFrom(manifest.groupKind(), manifest.object, coverage_ == Coverage::seenKinds);
  }
  // Returns false if the visitor did.
  bool visitOwn(const ListQuery& query, const std::function<bool(const Entry&)>& isWanted, const Visitor& visit) const;
  std::string listOne(const ListQuery& query, const Visitor& visit);
  ObjectAnswer findOne(const ObjectQuery& query);
  ObjectAnswer missing(const KindQuery& kind) const;

  Coverage coverage_;
  Lookup* cluster_;
  std::string defaultNamespace_;
  KnownKinds kinds_;
  std::map<GroupKind, std::map<std::string, std::vector<const Entry*>>> byKind_;  // In lower case, and by namespace.
  std::deque<Entry> entries_;
  std::unordered_map<std::string, Entry*> byName_;
};

}  // namespace ownerguard
