// No write destroys an object that matches. `exceptBy` lets an operator delete the object itself, or scale it away. It
// does not cover a cascade, where the garbage collector acts in its own name.

#include "policies/clauses/shared.h"
#include "policies/model/documents.h"

namespace ownerguard {

class Protect : public Clause {
 public:
  explicit Protect(const ClauseSource& source) {
    source.field.allowKeys({"exceptBy"});
    exceptBy_ = readExemption(source.field["exceptBy"]);
    need_.on = Need::Write::anyDeletion;
  }

  Exemption exceptBy() const override { return exceptBy_; }

  std::optional<Breach> judge(const PolicyRule& rule, const ClauseInput& input) const override {
    DeletionSearch& search = *input.search;
    const auto loss = findLoss(takenFor(rule.match, search), search, [&](const Taken& one) {
      const bool isExcepted =
          (&one == &search.target() || one.goesBy(Deletion::Via::scaling)) && exceptBy_.covers(input.write.user);
      return !isExcepted && !input.isExempt(one.object) &&
             protects(rule, one.object, one.content, input.write.user, input.evidence);
    });
    return loss ? std::optional(Breach{loss->problem, "", loss->fix}) : std::nullopt;
  }

  void inspect(const PolicyRule& rule, const Warn& warn) const override {
    if (rule.match.readsOld()) {
      warn(rule.source["match"]["when"], "never matches, as protection knows no old values");
    }
  }

 private:
  static TakenList takenFor(const Match& match, DeletionSearch& search) {
    std::vector<ListQuery> queries;
    for (const Match::Kind& kind : match.kinds) {
      if (kind.name != kClaimKind) {
        // The backstop is not asked about a CRD's instances.
        const Freshness freshness = search.definitions().empty() ? Freshness::cached : Freshness::fresh;
        queries.push_back({{kind.name.group, "", kind.name.kind}, "", match.selector, freshness, !match.when.empty()});
      }
    }
    TakenList taken = search.among(std::move(queries));
    // A wildcard brings claims too, but not whole.
    std::erase_if(taken, [](const Taken* one) { return one->object.self.is(kClaimKind); });
    if (match.hasKind(kClaimKind) || match.hasKind(kVolumeKind)) {
      const TakenList claims = search.claims(DeletionSearch::Summary::complete);
      std::ranges::copy(match.hasKind(kVolumeKind) ? withVolumes(claims, search) : claims, std::back_inserter(taken));
    }
    return taken;
  }

  Exemption exceptBy_;
};

template std::shared_ptr<const Clause> readClause<Protect>(const ClauseSource&);

bool protects(const PolicyRule& rule, const StoredObject& object, Value content, const User& user, Evidence& evidence) {
  return rule.clause->isProtection() && acceptsProtection(object, content) &&
         rule.match.matches({.kind = object.self.groupKind(), .ns = object.ns, .user = user}, content, evidence);
}

}  // namespace ownerguard
