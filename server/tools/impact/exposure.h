#pragma once

#include <ctime>
#include <map>
#include <set>
#include <vector>

#include "policies/engine/protectors.h"
#include "server/registration/backstop.h"
#include "server/report/report.h"

namespace ownerguard {

// Which single DELETEs destroy one object.
struct Exposure {
  struct Threat {
    Subject root;
    bool isRefused;        // By the webhook.
    bool isHeldWhileDown;  // The object stays, though all else that the DELETE takes may go.
  };

  Subject subject;
  std::vector<std::string> protectedBy{};
  bool isHeld = false;  // Kubernetes is trying to delete it, and only the backstop stands in the way.
  std::vector<Threat> deletedBy{};
  std::vector<Threat> scaledAwayBy{};
  // What becomes of a claim's volume. These are false and 0 for any other object.
  bool isRetained = false;
  std::int64_t keptFor = 0;  // By the trash, in seconds.
};

// It asks the engine about each DELETE, as made by a user whom nothing exempts. For one thread.
class ExposureFinder {
 public:
  ExposureFinder(const Rulebook& rulebook, Lookup& lookup) : rulebook_(rulebook), lookup_(lookup), evidence_(lookup) {}

  // Nothing where there is no such object.
  std::optional<Exposure> of(const GroupKind& kind, const std::string& ns, const std::string& name);
  // Of every object that is held and, unless `onlyHeld`, of every bound claim. An empty namespace means all.
  std::vector<Exposure> ofAll(const std::string& ns, bool onlyHeld);
  // What went unread.
  std::vector<Unchecked> unchecked() const;

 private:
  Exposure statusOf(const StoredObject& object, Value content);
  void findThreats(const StoredObject& object, Value content, Exposure& exposure);
  bool hasBackstop(const StoredObject& object, Value content);
  void findScaleDowns(const StoredObject& claim, Value content, Exposure& exposure);
  bool hasVolume(const StoredObject& claim, Value content);
  void findFateOfVolume(const StoredObject& claim, Value content, Exposure& exposure);
  bool isRefused(const StoredObject& root, Cascade cascade);
  bool isRefused(const StoredObject& whole, Value object, Value options);

  const Rulebook& rulebook_;
  Lookup& lookup_;
  Evidence evidence_;
  std::vector<std::string> tooLarge_ = Backstop::of(rulebook_).tooLarge;
  TrashForecast trash_{rulebook_.settings().trashInForce(), lookup_, Origin::file, std::time(nullptr)};
  std::map<std::string, Document> volumes_;  // By name, and with only what their fate depends on.
  std::map<std::pair<Subject, Cascade>, bool> refused_;
  std::set<Unchecked> unchecked_;
};

void printText(std::ostream& out, const std::vector<Exposure>& exposures);
void printJson(std::ostream& out, const std::vector<Exposure>& exposures, const std::vector<Unchecked>& unchecked);

}  // namespace ownerguard
