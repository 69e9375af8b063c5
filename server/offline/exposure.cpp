#include "server/offline/exposure.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "base/text.h"
#include "policies/engine.h"
#include "policies/graph/ancestors.h"
#include "policies/model/volumes.h"

namespace ownerguard {
namespace {

Subject subjectOf(const StoredObject& object) {
  return {object.self.apiVersion, object.self.kind, object.ns, object.self.name};
}

}  // namespace

bool ExposureFinder::hasBackstop(const StoredObject& object, Value content) {
  return std::ranges::any_of(protectorsOf(rulebook_, object, content, evidence_), &Protector::hasBackstop);
}

Exposure ExposureFinder::statusOf(const StoredObject& object, Value content) {
  Exposure exposure{subjectOf(object)};
  if (!object.terminating) {
    std::ranges::transform(protectorsOf(rulebook_, object, content, evidence_),
                           std::back_inserter(exposure.protectedBy), &Protector::name);
    exposure.isHeld = hasBackstop(object, content) && isAwaitingDeletion(object, content, rulebook_.ties(), evidence_);
  }
  return exposure;
}

bool ExposureFinder::isRefused(const StoredObject& root, Cascade cascade) {
  const auto [entry, isNew] = refused_.try_emplace({subjectOf(root), cascade}, false);
  const auto whole = isNew ? evidence_.findNamed(root.self.groupKind(), root.ns, root.self.name, true).object : nullptr;
  if (whole) {
    const Document options =
        documentOf({{"propagationPolicy", cascade == Cascade::foreground ? "Foreground" : "Background"}});
    const Write write{.operation = Operation::remove,
                      .kind = root.self.groupKind(),
                      .version = std::string(root.self.version()),
                      .resource = evidence_.kind(kindOf(root.self)).plural,
                      .ns = root.ns,
                      .name = root.self.name,
                      .options = options.root(),
                      .oldObject = whole->content.root(),
                      .oldOwners = root.owners,
                      .origin = Origin::file};
    const Verdict verdict = judge(rulebook_, Phase::validating, write, lookup_);
    entry->second = verdict.denied();
    std::ranges::transform(verdict.lookups.unknown, std::inserter(unchecked_, unchecked_.end()),
                           [](const UnknownLookup& unknown) { return Unchecked{unknown.kind, unknown.why}; });
  }
  return entry->second;
}

void ExposureFinder::findThreats(const StoredObject& object, Value content, Exposure& exposure) {
  std::vector<StoredObject> roots = findAllAbove(object, content, rulebook_.ties(), evidence_);
  // A volume goes with its claim, and it is too late by then to refuse its own DELETE.
  const bool hasClaim = object.self.is(kVolumeKind) && !roots.empty() && roots.front().self.is(kClaimKind) &&
                        reclaimPolicyOf(content) != "Retain";
  const auto claim =
      hasClaim ? evidence_.findNamed(kClaimKind, roots.front().ns, roots.front().self.name, true).object : nullptr;
  roots.insert(roots.begin(), object);
  std::vector<const StoredObject*> all;
  std::ranges::transform(roots, std::back_inserter(all), [](const StoredObject& root) { return &root; });
  const std::string definition = definitionOf(object.self, evidence_);

  for (const StoredObject& root : roots) {
    for (const Cascade cascade : {Cascade::background, Cascade::foreground}) {
      Deletion deletion(evidence_, root, {cascade, &rulebook_.ties()});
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
      exposure.deletedBy.push_back({subjectOf(root), isRefused(root, cascade), holds});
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
  std::map<Subject, Exposure> exposures;
  for (const auto& [object, json] : listed) {
    const Document content = Document::parse(json);
    Exposure exposure = statusOf(object, content.root());
    if (exposure.isHeld || (!onlyHeld && object.self.is(kClaimKind) && isBound(content.root()))) {
      findThreats(object, content.root(), exposure);
      exposures.emplace(subjectOf(object), std::move(exposure));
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
    for (const auto& [root, isRefused, isHeldWhileDown] : exposure.deletedBy) {
      const char* const ifRefused =
          isHeldWhileDown ? "refused; held while ownerguard is down" : "refused; LOST while ownerguard is down";
      out << fmt::format("    delete {}: {}\n", root.describe(),
                         isRefused         ? ifRefused
                         : isHeldWhileDown ? "allowed, but this object is held"
                                           : "DESTROYS it");
    }
  }
}

void printJson(std::ostream& out, const std::vector<Exposure>& exposures, const std::vector<Unchecked>& unchecked) {
  JsonReport report(out);
  report.list("exposed");
  for (const Exposure& exposure : exposures) {
    Json threats = Json::array();
    for (const Exposure::Threat& threat : exposure.deletedBy) {
      threats.push_back(threat.root.json({{"refused", threat.isRefused}, {"backstop", threat.isHeldWhileDown}}));
    }
    report.item(exposure.subject.json({{"protected", !exposure.protectedBy.empty()},
                                       {"protectedBy", exposure.protectedBy},
                                       {"held", exposure.isHeld},
                                       {"deletedBy", threats}}));
  }
  report.finish(unchecked);
}

}  // namespace ownerguard
