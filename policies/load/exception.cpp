#include "policies/load/exception.h"

#include "base/text.h"
#include "base/time.h"
#include "policies/model/documents.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::string readRuleName(const Field& field) {
  std::string name = field.text();
  if (name == kProtected.name) {
    field.fail("no exception lifts protection; to let an object go, label it " + kProtectLabel + "=false");
  }
  return name;
}

std::int64_t readTime(const Field& field) {
  if (const auto seconds = parseTimestamp(field.text())) {
    return *seconds;
  }
  field.fail(inQuotes(escaped(field.text())) + " is not a time with its zone, such as 2030-01-31T00:00:00Z");
}

}  // namespace

Exception Exception::read(const Field& document) {
  std::string name = readName(document);
  const Field spec = document.required("spec");
  spec.allowKeys({"rules", "match", "reason", "expires"});
  if (spec.required("reason").text().find_first_not_of(" \t\r\n") == std::string::npos) {
    spec["reason"].fail("is empty");
  }
  return {std::move(name),
          document.location(),
          spec,
          spec.required("rules").each(readRuleName),
          Match::read(spec["match"], Match::Kinds::allByDefault),
          readTime(spec.required("expires"))};
}

}  // namespace ownerguard
