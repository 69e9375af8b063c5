#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "policies/engine/engine.h"

namespace ownerguard::test {

struct Object {
  std::string apiVersion = "v1";
  std::string kind = "ConfigMap";
  std::string name = "dependent";
  std::string ns = "db";
  Owners owners{};
  std::map<std::string, std::string> labels{};
  std::string fields{};    // JSON members beside `metadata`, such as `"status":{}`.
  std::string metadata{};  // Further members of `metadata`.
  std::string resourceVersion = "7";
  bool terminating = false;

  std::string uid() const { return "uid-" + kind + '-' + name; }
  std::string json() const;
  StoredObject stored() const;

  OwnerReference asOwner() const { return {apiVersion, kind, name, uid()}; }
  OwnerReference asController() const { return {apiVersion, kind, name, uid(), true}; }
  Object ownedBy(Owners references) const;
  Object with(std::string members) const;
  Object labelled(const std::string& key, const std::string& value) const;
};

Object configMap(std::string name);
Object database(std::string name = "orders");

// A cluster that holds exactly what a test put in it, and can fail to answer.
class FakeCluster : public Lookup {
 public:
  std::vector<Object> objects;
  std::set<std::string> unreadableKinds;
  Presence mayDelete = Presence::present;
  std::vector<ObjectQuery> asked;

  KindAnswer kind(const KindQuery& query) override;
  std::vector<ObjectAnswer> find(const std::vector<ObjectQuery>& queries) override;
  std::vector<std::string> list(const std::vector<ListQuery>& queries, const ListVisitor& visit) override;
  ObjectAnswer permissionToDelete(const Write& write) override;
};

struct Result {
  std::vector<Finding> findings{};
  Owners owners{};  // After the repairs.
  std::vector<std::string> remarks{};

  // Such as "owner-missing:deny" or "a-policy:repair", separated by spaces.
  std::string summary() const;
  std::string messages() const;
};

// Sends writes through both phases as the API server would: from the review's JSON, and with the patch applied between.
struct Scenario {
  FakeCluster cluster{};
  Settings settings{};
  std::string policies{};  // YAML
  std::string user = "operator";
  std::string group = "system:authenticated";
  std::string options = "{}";
  StatusHistory* history = nullptr;

  Object add(Object object);
  void setMode(const std::string& name, Mode mode) { settings.modes.push_back({name, mode, "test"}); }
  void setRepair(const std::string& name, bool on) { settings.repairs.push_back({name, on, "test"}); }

  Result create(const Object& object);
  Result update(const Object& stored, const Object& object, const std::string& subresource = "");
  Result remove(const Object& stored);
  // A write to /status of a Database at generation 3.
  Result writeStatus(const std::string& stored, const std::string& status);

  std::string review(const Object* stored, const Object* object, const std::string& subresource = "") const;

 private:
  Result send(const Object* stored, const Object* object, const std::string& subresource);
};

// The packs, and the policies in this YAML.
std::vector<Policy> withPacks(const std::string& yaml = "", const std::string& file = "test.yaml");

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// The message of the InputError that `action` throws, or "".
std::string errorOf(const std::function<void()>& action);

}  // namespace ownerguard::test
