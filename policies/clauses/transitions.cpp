// How one field of a status may change.

#include <fmt/format.h>

#include "policies/clauses/shared.h"

namespace ownerguard {

class Transitions : public Clause {
 public:
  explicit Transitions(const ClauseSource& source) {
    const Field& field = source.field;
    field.allowKeys({"path", "allowed", "terminal"});
    path_ = readStatusPath(field.required("path"));
    for (Scalar& value : field["terminal"].each(readScalar)) {
      exits_.push_back({std::move(value), {}});
    }
    for (const auto& [from, targets] : field["allowed"].entries()) {
      if (!targets.isSet() || std::ranges::any_of(exits_, [&](const Exit& exit) { return exit.from.text == from; })) {
        targets.fail(targets.isSet() ? inQuotes(from) + " is also listed as terminal" : "expected a list");
      }
      exits_.push_back({Scalar::of(from), targets.each(readScalar)});
    }
    if (exits_.empty()) {
      field.fail("needs allowed, terminal or both");
    }
    need_.on = Need::Write::statusChanges;
  }

  std::optional<Breach> judge(const PolicyRule&, const ClauseInput& input) const override {
    const auto from = Scalar::of(statusValueAt(path_, input.write.oldObject).value_or(Value()));
    const auto sent = statusValueAt(path_, input.write.object);
    const auto exits =
        std::ranges::find_if(exits_, [&](const Exit& exit) { return from && isAmong(*from, {exit.from}); });
    if (!from || !sent || exits == exits_.end()) {
      return {};
    }
    const char* const effect = "Kubernetes would store it over the later value";
    const char* const fix = "Read the object again before writing";
    const std::string subject =
        fmt::format("{} goes from {}{}", path_.text(), exits->to.empty() ? "the terminal " : "", from->describe());
    if (!sent->isSet()) {
      return Breach{subject + " to unset", effect, fix, Severity::mild};
    }
    const auto to = Scalar::of(*sent);
    if (!to || equal(*from, *to).value_or(true) || isAmong(*to, exits->to)) {
      return {};
    }
    return Breach{subject + " to " + to->describe(), effect, fix};
  }

 private:
  struct Exit {
    Scalar from;
    std::vector<Scalar> to;  // Empty for a terminal value.
  };

  static Scalar readScalar(const Field& field) {
    const auto scalar = Scalar::of(field.node());
    if (!scalar) {
      field.fail("expected a string, a number or a boolean");
    }
    return *scalar;
  }

  static bool isAmong(const Scalar& value, const std::vector<Scalar>& others) {
    return std::ranges::any_of(others, [&](const Scalar& other) { return equal(value, other).value_or(false); });
  }

  Path path_;
  std::vector<Exit> exits_;
};

template std::shared_ptr<const Clause> readClause<Transitions>(const ClauseSource&);

}  // namespace ownerguard
