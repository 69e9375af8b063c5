#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "server/webhook/review.h"

namespace ownerguard {
namespace {

// Once a reply's warnings pass the first in all, the API server cuts each at the second.
constexpr std::size_t kMaxWarningsBytes = 4096;
constexpr std::size_t kUncutWarningBytes = 256;
constexpr std::size_t kMaxMessageBytes = 2048;

// A patch that does not apply fails the request. So the references are set in one operation, whatever they were.
std::string patchFor(const Review& review, const Verdict& verdict) {
  std::vector<std::string> operations;
  const auto add = [&](std::string_view path, const std::string& value) {
    operations.push_back(fmt::format(R"({{"op":"add","path":"/metadata/{}","value":{}}})", path, value));
  };
  if (verdict.repairedOwners && verdict.repairedOwners->empty()) {
    operations.emplace_back(R"({"op":"remove","path":"/metadata/ownerReferences"})");
  } else if (verdict.repairedOwners) {
    add("ownerReferences", toJson(*verdict.repairedOwners));
  }
  if (verdict.restoredLabel && review.write) {
    if (!review.write->object["metadata"]["labels"].isMap()) {
      add("labels", "{}");
    }
    add("labels/" + boost::replace_all_copy(kProtectLabel, "/", "~1"), jsonString(*verdict.restoredLabel));
  }
  return '[' + join(operations, ",") + ']';
}

// Where they do not all fit, the long ones lose their middle: the advice is at the end.
void fitIntoOneReply(std::vector<std::string>& warnings) {
  std::size_t bytes = 0;
  std::ranges::for_each(warnings, [&](const std::string& warning) { bytes += warning.size(); });
  for (std::string& warning : warnings) {
    const std::size_t share = std::max(kMaxWarningsBytes / warnings.size(), kUncutWarningBytes);
    warning = jsonString(abridged(warning, bytes > kMaxWarningsBytes ? share : kMaxWarningsBytes));
  }
}

std::string statusFor(const Write& write, const std::vector<Finding>& findings) {
  std::vector<std::string> messages;
  Denial denial = Denial::forbidden;
  for (const Finding& finding : findings) {
    if (finding.mode == Mode::deny) {
      messages.push_back(abridged(finding.message(), kMaxMessageBytes));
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
    annotation.append(annotation.empty() ? "" : "; ").append(finding.message());
    if (finding.mode == Mode::warn) {
      warnings.push_back(finding.message());
    }
  }
  warnings.insert(warnings.end(), verdict.remarks.begin(), verdict.remarks.end());
  fitIntoOneReply(warnings);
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
  } else if (verdict.repairedOwners || verdict.restoredLabel) {
    response.append(R"(,"patchType":"JSONPatch","patch":")").append(encodeBase64(patchFor(review, verdict))) += '"';
  }
  response += "}}";
  return response;
}

}  // namespace ownerguard
