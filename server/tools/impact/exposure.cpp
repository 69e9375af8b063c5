#include "server/tools/impact/exposure.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "base/text.h"
#include "policies/engine/engine.h"
#include "policies/graph/ancestors.h"
#include "policies/graph/scaling.h"
#include "policies/model/volumes.h"
#include "server/input/writes.h"
#include "server/report/pruned.h"

namespace ownerguard {
namespace {

Document essenceOf(Value volume) {
  Json spec;
  for (const char* const key : {"claimRef", "persistentVolumeReclaimPolicy", "storageClassName", "local"}) {
    spec[key] = jsonOf(volume["spec"][key]);
  }
  return documentOf(
      {{"metadata", {{"creationTimestamp", jsonOf(volume["metadata"]["creationTimestamp"])}}}, {"spec", spec}});
}

std::string describeThreat(const Exposure::Threat& threat, const Exposure& exposure) {
  const std::string survives = exposure.isRetained    ? "its volume is retained"
                               : exposure.keptFor > 0 ? describeLoss(exposure.keptFor)
                                                      : "";
  if (threat.isRefused) {
    return fmt::format("refused; {} while ownerguard is down", threat.isHeldWhileDown ? "held"
                                                               : exposure.isRetained  ? "retained"
                                                               : exposure.keptFor > 0 ? "in the trash"
                                                                                      : "LOST");
  }
  return threat.isHeldWhileDown ? "allowed, but this object is held" : survives.empty() ? "DESTROYS it" : survives;
}

}  // namespace

bool ExposureFinder::hasBackstop(const StoredObject& object, Value content) {
  return std::ranges::any_of(protectorsOf(rulebook_, object, content, evidence_), [&](const Protector& protector) {
    return protector.hasBackstop && std::ranges::count(tooLarge_, protector.name) == 0;
  });
}

Exposure ExposureFinder::statusOf(const StoredObject& object, Value content) {
  Exposure exposure{Subject::of(object)};
  if (!object.terminating) {
    std::ranges::transform(protectorsOf(rulebook_, object, content, evidence_),
                           std::back_inserter(exposure.protectedBy), &Protector::name);
    exposure.isHeld = hasBackstop(object, content) && isAwaitingDeletion(object, content, rulebook_.ties(), evidence_);
  }
  return exposure;
}

bool ExposureFinder::isRefused(const StoredObject& root, Cascade cascade) {
  const auto [entry, isNew] = refused_.try_emplace({Subject::of(root), cascade}, false);
  const auto whole = isNew ? evidence_.findNamed(root.self.groupKind(), root.ns, root.self.name, true).object : nullptr;
  if (whole) {
    const Document options =
        documentOf({{"propagationPolicy", cascade == Cascade::foreground ? "Foreground" : "Background"}});
    entry->second = isRefused(*whole, {}, options.root());
  }
  return entry->second;
}

// With no new object it is a DELETE.
bool ExposureFinder::isRefused(const StoredObject& whole, Value object, Value options) {
  Write write = storedWriteOf(whole, evidence_);
  write.operation = object.isSet() ? Operation::update : Operation::remove;
  write.origin = Origin::file;
  write.options = options;
  write.oldObject = std::exchange(write.object, object);
  write.oldOwners = std::exchange(write.owners, readOwners(object));
  const Verdict verdict = judge(rulebook_, Phase::validating, write, lookup_);
  std::ranges::transform(verdict.lookups.unknown, std::inserter(unchecked_, unchecked_.end()),
                         [](const UnknownLookup& unknown) { return Unchecked{unknown.kind, unknown.why}; });
  return verdict.denied();
}

void ExposureFinder::findScaleDowns(const StoredObject& claim, Value content, Exposure& exposure) {
  const std::vector<StoredObject>* const sets = evidence_.allOf(kStatefulSetKind, claim.ns);
  for (const StoredObject& set : sets != nullptr ? std::span(*sets) : std::span<const StoredObject>()) {
    const Value stored = set.content.root();
    const auto ordinal = deletesWhenScaled(stored) ? ordinalOfClaim(stored, claim.self.name) : std::nullopt;
    if (ordinal && Ordinals::of(stored).holds(*ordinal) && fateWhenScaledAway(claim, evidence_) == Fate::deleted) {
      Json scaled = jsonOf(stored);
      scaled["spec"]["replicas"] = *ordinal - Ordinals::of(stored).first;
      StoredObject leftToItsPod = claim;
      leftToItsPod.owners = {{"v1", kPodKind.kind}};
      exposure.scaledAwayBy.push_back(
          {Subject::of(set), isRefused(set, documentOf(scaled).root(), {}), hasBackstop(leftToItsPod, content)});
    }
  }
}

bool ExposureFinder::hasVolume(const StoredObject& claim, Value content) {
  return isBound(content) && !isAnotherClaims(volumes_[volumeOf(content)].root(), claim, content);
}

void ExposureFinder::findFateOfVolume(const StoredObject& claim, Value content, Exposure& exposure) {
  const auto [entry, isNew] = volumes_.try_emplace(volumeOf(content));
  if (isNew && !entry->first.empty()) {
    const auto found = Evidence(lookup_).findNamed(kVolumeKind, "", entry->first, true).object;
    entry->second = found ? found->content : Document();
  }
  if (const Value volume = entry->second.root(); volume.isSet() && !isAnotherClaims(volume, claim, content)) {
    exposure.isRetained = isRetained(volume);
    exposure.keptFor = trash_.keptFor({volume, content});
  }
}

void ExposureFinder::findThreats(const StoredObject& object, Value content, Exposure& exposure) {
  if (object.self.is(kClaimKind)) {
    findScaleDowns(object, content, exposure);
    findFateOfVolume(object, content, exposure);
  }
  std::vector<StoredObject> roots = findAllAbove(object, content, rulebook_.ties(), evidence_);
  // A volume goes with its claim, and it is too late by then to refuse its own DELETE.
  const bool hasClaim =
      object.self.is(kVolumeKind) && !roots.empty() && roots.front().self.is(kClaimKind) && !isRetained(content);
  const auto claim =
      hasClaim ? evidence_.findNamed(kClaimKind, roots.front().ns, roots.front().self.name, true).object : nullptr;
  roots.insert(roots.begin(), object);
  std::vector<const StoredObject*> all;
  std::ranges::transform(roots, std::back_inserter(all), [](const StoredObject& root) { return &root; });
  const std::string definition = definitionOf(object.self, evidence_);

  for (const StoredObject& root : roots) {
    for (const Cascade cascade : {Cascade::background, Cascade::foreground}) {
      Deletion deletion(evidence_, root, {cascadeOf(root, cascade), &rulebook_.ties()});
      const std::vector<Deletion::Id> ids = deletion.addAll(all);
      const auto goes = [&](std::size_t position) { return !deletion.chainTo(ids[position]).empty(); };
      const bool takesClaim = claim && goes(1);
      if (root.terminating || (!takesClaim && !goes(0))) {
        continue;
      }
      // The backstop is not asked about a CRD's instances.
      const auto own = std::ranges::find_if(
          roots, [&](const StoredObject& one) { return one.self.is(kDefinitionKind) && one.self.name == definition; });
      const bool holds = takesClaim
                             ? hasBackstop(*claim, claim->content.root())
                             : hasBackstop(object, content) && (own == roots.end() || !goes(own - roots.begin()));
      exposure.deletedBy.push_back({Subject::of(root), isRefused(root, cascade), holds});
      break;
    }
  }
}

std::optional<Exposure> ExposureFinder::of(const GroupKind& kind, const std::string& ns, const std::string& name) {
  const auto object = evidence_.findNamed(kind, ns, name, true).object;
  if (!object) {
    return {};
  }
  Exposure exposure = statusOf(*object, object->content.root());
  findThreats(*object, object->content.root(), exposure);
  return exposure;
}

std::vector<Exposure> ExposureFinder::ofAll(const std::string& ns, bool onlyHeld) {
  std::vector<ListQuery> queries{{.kind = {"", "", kClaimKind.kind}, .ns = ns, .whole = true},
                                 {{"*", "", "*"}, ns, Selector::having(kProtectLabel)}};
  for (const BoundRule& bound : rulebook_.protectRules()) {
    for (const Match::Kind& kind : bound.rule->match.kinds) {
      queries.push_back({{kind.name.group, "", kind.name.kind},
                         ns,
                         bound.rule->match.selector,
                         Freshness::fresh,
                         !bound.rule->match.when.empty()});
    }
  }
  // Judged afterwards, as a slow visitor would use up the list's time.
  std::vector<std::pair<StoredObject, std::string>> listed;
  evidence_.list(queries, [&](std::size_t query, const StoredObject& object, Value content) {
    if (query == 0 || !object.self.is(kClaimKind)) {
      listed.emplace_back(object, content.json());
    }
    return true;
  });
  const auto noteVolume = [&](std::size_t, const StoredObject& volume, Value content) {
    volumes_[volume.self.name] = essenceOf(content);
    return true;
  };
  // Not through the evidence: without the volumes, each claim is taken at its word.
  if (!onlyHeld) {
    lookup_.list({{.kind = {"", "", kVolumeKind.kind}, .whole = true}}, noteVolume);
  }
  std::map<Subject, Exposure> exposures;
  for (const auto& [object, json] : listed) {
    const Document content = Document::parse(json);
    Exposure exposure = statusOf(object, content.root());
    if (exposure.isHeld || (!onlyHeld && object.self.is(kClaimKind) && hasVolume(object, content.root()))) {
      findThreats(object, content.root(), exposure);
      exposures.emplace(Subject::of(object), std::move(exposure));
    }
  }
  std::vector<Exposure> sorted;
  std::ranges::transform(exposures, std::back_inserter(sorted), [](const auto& entry) { return entry.second; });
  return sorted;
}

std::vector<Unchecked> ExposureFinder::unchecked() const {
  std::set<Unchecked> all = unchecked_;
  std::ranges::transform(evidence_.tally().unknown, std::inserter(all, all.end()),
                         [](const UnknownLookup& unknown) { return Unchecked{unknown.kind, unknown.why}; });
  return {all.begin(), all.end()};
}

void printText(std::ostream& out, const std::vector<Exposure>& exposures) {
  for (const Exposure& exposure : exposures) {
    out << exposure.subject.describe() << "  "
        << (exposure.protectedBy.empty()
                ? paint("[not protected]", Colour::red)
                : paint("[PROTECTED: " + join(exposure.protectedBy, ", ") + ']', Colour::green))
        << (exposure.isHeld ? paint("  [HELD: Kubernetes is trying to delete it]", Colour::yellow) : "") << '\n';
    for (const auto& [verb, threats] :
         {std::pair{"delete", &exposure.deletedBy}, {"scale down", &exposure.scaledAwayBy}}) {
      for (const Exposure::Threat& threat : *threats) {
        out << fmt::format("    {} {}: {}\n", verb, threat.root.describe(), describeThreat(threat, exposure));
      }
    }
  }
}

void printJson(std::ostream& out, const std::vector<Exposure>& exposures, const std::vector<Unchecked>& unchecked) {
  JsonReport report(out);
  report.list("exposed");
  const auto listed = [](const std::vector<Exposure::Threat>& threats) {
    Json items = Json::array();
    for (const Exposure::Threat& threat : threats) {
      items.push_back(threat.root.json({{"refused", threat.isRefused}, {"backstop", threat.isHeldWhileDown}}));
    }
    return items;
  };
  for (const Exposure& exposure : exposures) {
    report.item(exposure.subject.json({{"protected", !exposure.protectedBy.empty()},
                                       {"protectedBy", exposure.protectedBy},
                                       {"held", exposure.isHeld},
                                       {"retained", exposure.isRetained},
                                       {"trashSeconds", exposure.keptFor},
                                       {"deletedBy", listed(exposure.deletedBy)},
                                       {"scaledAwayBy", listed(exposure.scaledAwayBy)}}));
  }
  report.finish(unchecked);
}

}  // namespace ownerguard
