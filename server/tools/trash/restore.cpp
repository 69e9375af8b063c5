#include "server/tools/trash/restore.h"

#include <fmt/format.h>

#include <ctime>
#include <thread>

#include "base/input_error.h"
#include "policies/model/volumes.h"
#include "server/tools/trash/claim_manifest.h"

namespace ownerguard {
namespace {

using namespace std::chrono_literals;

// A database's Pod may take minutes to end.
constexpr Clock::duration kLongestRestore = 10min;
// Kubernetes looks at every claim this often.
constexpr Clock::duration kLongestUndecided = 20s;
constexpr std::size_t kMostReplacements = 3;

bool namesClaim(const TrashVolume& volume, const ClaimName& claim) {
  return volume.claimRef()["namespace"].text() == claim.ns && volume.claimRef()["name"].text() == claim.name;
}

Json claimRefTo(const ClaimName& claim, const Json& uid) {
  return {{"apiVersion", "v1"}, {"kind", kClaimKind.kind},   {"namespace", claim.ns}, {"name", claim.name},
          {"uid", uid},         {"resourceVersion", nullptr}};
}

// A patch that leaves it in the trash, with the record that it has, if any.
Json securing(const TrashVolume& volume, Value namesake) {
  if (volume.standing() == TrashVolume::Standing::stranded) {
    Json patch = volume.unchanged();
    if (!volume.isTerminating()) {
      patch["spec"]["persistentVolumeReclaimPolicy"] = "Retain";
    }
    return patch;
  }
  TrashRecord record =
      volume.record() != nullptr ? *volume.record() : TrashRecord::ofUnseen(volume.object(), std::time(nullptr));
  if (namesake.isSet()) {
    record.borrowLabels(namesake);
  }
  return volume.keep(std::move(record), true);
}

ApiRequest deleting(const std::string& path, const Json& options) { return {path, textOf(options), "DELETE"}; }

}  // namespace

bool Restoration::require(const ApiResponse& response, const std::string& what) {
  if (!response.ok() && response.status != 409 && response.status != 404) {
    throw InputError("cannot " + what + ": " + response.failure);
  }
  return response.ok();
}

std::string Restoration::collection(const char* resource) const {
  return "/api/v1/namespaces/" + urlEncode(claim_.ns) + '/' + resource;
}

bool Restoration::asksForIt(const Object& claim) const {
  return claim && !claim->terminating && volumeOf(claim->content.root()) == volume_;
}

Restoration::Object Restoration::readVolume() {
  Object stored = readNow(cluster_, kVolumeKind, "", volume_);
  if (!stored || TrashVolume(stored->content.root()).standing() == TrashVolume::Standing::outside) {
    throw InputError("the volume " + volume_ + " is no longer in the trash");
  }
  return stored;
}

std::vector<std::string> Restoration::podsThatMountIt() {
  std::vector<std::string> pods;
  const auto visit = [&](std::size_t, const StoredObject& pod, Value content) {
    // Even one that has finished keeps a claim from going.
    for (const Value mounted : content["spec"]["volumes"].items()) {
      if (mounted["persistentVolumeClaim"]["claimName"].text() == claim_.name) {
        pods.push_back(pod.self.name);
        break;
      }
    }
    return true;
  };
  ClusterLookup lookup(cluster_.shared(), {Clock::now(), cluster_.window().deadline});
  const std::string failure =
      lookup.list({{.kind = {"", "v1", kPodKind.kind}, .ns = claim_.ns, .whole = true}}, visit).front();
  if (!failure.empty()) {
    throw InputError("cannot list the Pods: " + failure);
  }
  return pods;
}

std::string Restoration::check() {
  const Object stored = readVolume();
  const TrashVolume volume(stored->content.root());
  if (const Object wanting = readClaimWanting(cluster_, volume);
      wanting && ClaimName{wanting->ns, wanting->self.name} != claim_) {
    throw InputError(fmt::format("the claim {0} asks for the volume {1}. Delete that claim, or restore with --to {0}",
                                 ClaimName{wanting->ns, wanting->self.name}.text(), volume_));
  }
  const Object home = readNow(cluster_, kNamespaceKind, "", claim_.ns);
  if (home && home->terminating) {
    throw InputError("the Namespace " + claim_.ns + " is still being deleted. Run this again once it has gone");
  }
  const Object namesake = readNow(cluster_, kClaimKind, claim_.ns, claim_.name);
  if (home && !namesake) {
    require(volumes_.send({collection("persistentvolumeclaims?dryRun=All"), textOf(claimFor(volume, claim_)), "POST"}),
            "create the claim " + claim_.text());
  }
  // Once the volume is reserved, a claim that has just been made is about to take it.
  if (!namesake || asksForIt(namesake) || volume.belongsTo(namesake->content.root())) {
    return "";
  }
  firstNamesake_ = namesake->self.uid;
  const std::vector<std::string> pods = podsThatMountIt();
  return "the claim " + claim_.text() +
         (pods.empty() ? "" : fmt::format(" and {} ({})", counted(pods.size(), "Pod"), firstFew(pods)));
}

void Restoration::run(bool mayReplace) {
  if (!firstNamesake_.empty()) {
    require(
        volumes_.send(deleting(collection("persistentvolumeclaims/") + urlEncode(claim_.name), {{"dryRun", {"All"}}})),
        "delete the claim " + claim_.text());
  }
  const Instant began = Clock::now();
  std::string told;
  for (std::string awaited; !(awaited = step(mayReplace)).empty();) {
    const Clock::duration waited = Clock::now() - began;
    if (waited > kLongestRestore) {
      throw InputError("gave up waiting for " + awaited + ". The volume is kept: run this again");
    }
    if (waited > 5s && std::exchange(told, awaited) != awaited) {
      out_ << "Waiting for " << awaited << " ...\n" << std::flush;
    }
    std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 10, 10ms, 1s));
  }
}

std::string Restoration::step(bool mayReplace) {
  const Object stored = readVolume();
  const TrashVolume volume(stored->content.root());
  const Object claim = readNow(cluster_, kClaimKind, claim_.ns, claim_.name);
  if (asksForIt(claim)) {
    return bind(volume, *claim);
  }
  if (claim && volume.belongsTo(claim->content.root())) {
    return "the claim " + claim_.text() + (claim->terminating ? " to go" : " to be bound");
  }
  // A StatefulSet may be quicker to make the claim than we are, and then that one takes the volume. One that is being
  // deleted cannot be reserved, as it would go as soon as it is no longer bound.
  const bool isReserved =
      volume.isTerminating() || (namesClaim(volume, claim_) && volume.claimRef()["uid"].text().empty());
  if (!isReserved || volume.standing() == TrashVolume::Standing::exposed) {
    reserve(volume, claim);
    return "the volume to be reserved";
  }
  if (!volume.isTerminating() && volume.phase() != "Available") {
    return "Kubernetes to make the volume available";
  }
  if (!claim) {
    makeNamespace();
    require(volumes_.send({collection("persistentvolumeclaims?fieldManager=ownerguard"),
                           textOf(claimFor(volume, claim_)), "POST"}),
            "create the claim " + claim_.text());
    return "the claim " + claim_.text() + " to be made";
  }
  if (claim->self.uid != firstNamesake_ && volumeOf(claim->content.root()).empty() && !claim->terminating) {
    undecidedSince_ = undecidedSince_ == Instant() ? Clock::now() : undecidedSince_;
    if (Clock::now() - undecidedSince_ < kLongestUndecided) {
      return "the new claim " + claim_.text() + " to be bound";
    }
  }
  if (!replaced_.contains(claim->self.uid)) {
    if (!mayReplace || replaced_.size() == kMostReplacements) {
      throw InputError("something has made a claim " + claim_.text() +
                       " that does not take the volume. Stop that, and run this again with --replace");
    }
    replace(*claim);
  }
  return "the claim " + claim_.text() + " to go, which it does once its Pods have";
}

void Restoration::reserve(const TrashVolume& volume, const Object& namesake) {
  // It may have been bound since `check`.
  if (const Object wanting = readClaimWanting(cluster_, volume);
      wanting && ClaimName{wanting->ns, wanting->self.name} != claim_) {
    throw InputError("the claim " + inQuotes(wanting->self.name) + " has taken the volume " + volume_);
  }
  Json patch = securing(volume, namesake ? namesake->content.root() : Value());
  if (!volume.isTerminating()) {
    patch["spec"]["claimRef"] = claimRefTo(claim_, nullptr);
  }
  require(volumes_.patch(volume, patch), "change the volume " + volume_);
}

void Restoration::makeNamespace() {
  if (!readNow(cluster_, kNamespaceKind, "", claim_.ns) &&
      require(volumes_.send({"/api/v1/namespaces?fieldManager=ownerguard",
                             textOf({{"metadata", {{"name", claim_.ns}}}}), "POST"}),
              "create the Namespace " + claim_.ns)) {
    out_ << "Made the Namespace " << claim_.ns << ", with no labels.\n";
  }
}

// Before its claim is deleted, and so whether or not there is a gate. The server sets its expiry.
void Restoration::keepVolumeOf(const StoredObject& namesake) {
  const std::string name = volumeOf(namesake.content.root());
  for (bool isKept = name.empty(); !isKept;) {
    const Object stored = readNow(cluster_, kVolumeKind, "", name);
    const TrashVolume volume(stored ? stored->content.root() : Value());
    if (volume.standing() != TrashVolume::Standing::exposed || !volume.belongsTo(namesake.content.root())) {
      return;
    }
    const Object home = readNow(cluster_, kNamespaceKind, "", claim_.ns);
    const ApiResponse self = volumes_.send({"/apis/authentication.k8s.io/v1/selfsubjectreviews", "{}", "POST"});
    TrashRecord record =
        TrashRecord::ofDelete(namesake.content.root(), home ? home->content.root() : Value(),
                              self.body.root()["status"]["userInfo"]["username"].string(), std::time(nullptr));
    record.replacedBy = volume_;
    isKept = require(volumes_.patch(volume, volume.keep(std::move(record), true)), "change the volume " + name);
  }
}

void Restoration::replace(const StoredObject& namesake) {
  keepVolumeOf(namesake);
  const Json onlyThis{{"preconditions",
                       {{"uid", namesake.self.uid},
                        {"resourceVersion", namesake.content.root()["metadata"]["resourceVersion"].text()}}}};
  const std::vector<std::string> pods = podsThatMountIt();
  if (!require(volumes_.send(deleting(collection("persistentvolumeclaims/") + urlEncode(claim_.name), onlyThis)),
               "delete the claim " + claim_.text())) {
    return;
  }
  for (const std::string& pod : pods) {
    require(volumes_.send(deleting(collection("pods/") + urlEncode(pod), Json::object())), "delete the Pod " + pod);
  }
  replaced_.insert(namesake.self.uid);
  undecidedSince_ = {};
  const std::string volume = volumeOf(namesake.content.root());
  out_ << fmt::format("Deleted the claim {} and {}.{}\n", claim_.text(), counted(pods.size(), "Pod"),
                      volume.empty() ? "" : " Its volume " + volume + " is kept.");
}

std::string Restoration::bind(const TrashVolume& volume, const StoredObject& claim) {
  const Value content = claim.content.root();
  std::string awaited = "the claim " + claim_.text() + " to be bound";
  if (volume.claimRef()["uid"].text() != claim.self.uid) {
    Json patch = securing(volume, content);
    patch["spec"]["claimRef"] = claimRefTo(claim_, claim.self.uid);
    require(volumes_.patch(volume, patch), "change the volume " + volume_);
    return awaited;
  }
  if (volume.phase() != "Bound") {
    return awaited;
  }
  // A claim that another has made gets the labels that it lacks. The write also has Kubernetes look at it now.
  if (content["metadata"]["annotations"][kRestoredFromAnnotation].text() != volume_) {
    Json metadata = claimFor(volume, claim_)["metadata"];
    for (const char* const key : {"labels", "annotations"}) {
      content["metadata"][key].forEachMember(
          [&](std::string_view own, Value) { metadata[key].erase(std::string(own)); });
    }
    metadata["annotations"][kRestoredFromAnnotation] = volume_;
    metadata["uid"] = claim.self.uid;
    require(volumes_.send({collection("persistentvolumeclaims/") + urlEncode(claim_.name) + "?fieldManager=ownerguard",
                           textOf({{"metadata", metadata}}), "PATCH"}),
            "change the claim " + claim_.text());
    return awaited;
  }
  if (content["status"]["phase"].text() != "Bound" ||
      !require(volumes_.patch(volume, volume.takeOut()), "change the volume " + volume_)) {
    return awaited;
  }
  out_ << fmt::format("Restored the claim {}, on the volume {}.\n", claim_.text(), volume_);
  if (volume.lastRecord() == nullptr) {
    out_ << "Its record was lost, so the volume keeps the reclaim policy " << reclaimPolicyOf(volume.object()) << ".\n";
  }
  if (volume.lastRecord() == nullptr || !volume.lastRecord()->knowsLabels()) {
    out_ << "Its labels and annotations are not known. Put back those by which its operator adopts it.\n";
  }
  if (volume.isTerminating()) {
    out_ << "Someone has deleted the volume too, so that object goes when the claim does.\n";
  }
  return "";
}

bool resumeRestoring(LiveCluster& cluster, Selection& selection, const ClaimName& destination) {
  std::vector<Trashed>& volumes = selection.volumes;
  const auto isUnderWay = [&](const Trashed& one) {
    return one.isBeingRestored() && ClaimName{one.namedNs, one.namedClaim} == destination;
  };
  if (std::ranges::any_of(volumes, isUnderWay)) {
    std::erase_if(volumes, std::not_fn(isUnderWay));
    return false;
  }
  std::erase_if(volumes, [](const Trashed& one) { return one.isBound && !one.isBeingRestored(); });
  const auto claim = readNow(cluster, kClaimKind, destination.ns, destination.name);
  const Value content = claim && !claim->terminating ? claim->content.root() : Value();
  const std::string restored = content["metadata"]["annotations"][kRestoredFromAnnotation].string();
  if (restored.empty() || restored != volumeOf(content)) {
    return false;
  }
  std::erase_if(volumes, [&](const Trashed& one) { return one.replacedBy == restored; });
  return volumes.empty();
}

}  // namespace ownerguard
