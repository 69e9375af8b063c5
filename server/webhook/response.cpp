#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "server/webhook/review.h"

namespace ownerguard {
namespace {

// The API server may cut a warning here, and drops all after the first 4 KiB.
constexpr std::size_t kMaxWarningBytes = 256;
constexpr std::size_t kMaxMessageBytes = 2048;

// Sets the whole list in one operation, so the patch applies whatever the list was.
std::string patchFor(const Owners& owners) {
  return owners.empty() ? R"([{"op":"remove","path":"/metadata/ownerReferences"}])"
                        : R"([{"op":"add","path":"/metadata/ownerReferences","value":)" + toJson(owners) + "}]";
}

std::string statusFor(const Write& write, const std::vector<Finding>& findings) {
  std::vector<std::string> messages;
  Denial denial = Denial::forbidden;
  for (const Finding& finding : findings) {
    if (finding.mode == Mode::deny) {
      messages.push_back(printable(finding.message, kMaxMessageBytes));
      // A conflict comes first: the other faults may be those of the stale read.
      denial = denial == Denial::conflict || finding.denial == Denial::forbidden ? denial : finding.denial;
    }
  }
  std::string message = join(messages, "; ");
  std::string_view reason = "Forbidden";
  std::string causes;
  if (denial == Denial::conflict) {
    // Some clients recognise a conflict by this sentence and not by its reason.
    reason = "Conflict";
    message = fmt::format(
        "Operation cannot be fulfilled on {}{}{} \"{}\": the object has been modified; please apply your changes to "
        "the latest version and try again ({})",
        write.resource, write.kind.group.empty() ? "" : ".", write.kind.group, write.name, message);
  } else if (denial == Denial::invalid) {
    // For this reason kubectl prints the causes in place of the message.
    reason = "Invalid";
    causes = R"(,"causes":[{"reason":"FieldValueInvalid","field":"metadata.ownerReferences","message":)" +
             jsonString(message) + "}]";
  }
  return fmt::format(
      R"({{"status":"Failure","code":{},"reason":"{}","message":{},"details":{{"name":{},"group":{},"kind":{}{}}}}})",
      static_cast<int>(denial), reason, jsonString(message), jsonString(write.name), jsonString(write.kind.group),
      jsonString(denial == Denial::invalid ? write.kind.kind : write.resource), causes);
}

void appendFindings(const Verdict& verdict, std::string& response) {
  std::map<std::string_view, std::string> byRule;
  std::vector<std::string> warnings;
  for (const Finding& finding : verdict.findings) {
    std::string& annotation = byRule[finding.rule];
    annotation.append(annotation.empty() ? "" : "; ").append(finding.message);
    if (finding.mode == Mode::warn) {
      warnings.push_back(jsonString(printable(finding.message, kMaxWarningBytes)));
    }
  }
  for (const std::string& remark : verdict.remarks) {
    warnings.push_back(jsonString(printable(remark, kMaxWarningBytes)));
  }
  std::string_view before = R"(,"auditAnnotations":{)";
  for (const auto& [rule, annotation] : byRule) {
    response.append(before)
        .append(jsonString(rule))
        .append(":")
        .append(jsonString(printable(annotation, kMaxMessageBytes)));
    before = ",";
  }
  response += byRule.empty() ? "" : "}";
  if (!warnings.empty()) {
    response.append(R"(,"warnings":[)").append(join(warnings, ",")) += ']';
  }
}

}  // namespace

std::string writeResponse(const Review& review, const Verdict& verdict) {
  std::string response;
  response.reserve(verdict.findings.empty() ? 160 : 1000);
  response.append(R"({"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":)")
      .append(jsonString(review.uid))
      .append(verdict.denied() ? R"(,"allowed":false)" : R"(,"allowed":true)");
  appendFindings(verdict, response);
  if (verdict.denied() && review.write) {
    response.append(R"(,"status":)").append(statusFor(*review.write, verdict.findings));
  } else if (verdict.repairedOwners) {
    response.append(R"(,"patchType":"JSONPatch","patch":")").append(encodeBase64(patchFor(*verdict.repairedOwners))) +=
        '"';
  }
  response += "}}";
  return response;
}

}  // namespace ownerguard
