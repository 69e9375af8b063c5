#include "server/admission/response.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "policies/model/text.h"
#include "server/base64.h"

namespace ownerguard {
namespace {

using Json = nlohmann::json;

// The API server may cut a warning here, and drops all after the first 4 KiB.
constexpr std::size_t kMaxWarningBytes = 256;
constexpr std::size_t kMaxMessageBytes = 2048;

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

// Sets the whole list in one operation, so the patch applies whatever the list was.
Json patchFor(const Owners& owners) {
  Json operation{{"op", owners.empty() ? "remove" : "add"}, {"path", "/metadata/ownerReferences"}};
  if (!owners.empty()) {
    operation["value"] = Json::parse(toJson(owners));
  }
  return Json::array({operation});
}

Json statusFor(const Write& write, const std::vector<Finding>& findings) {
  std::vector<std::string> messages;
  Denial denial = Denial::forbidden;
  for (const Finding& finding : findings) {
    if (finding.mode == Mode::deny) {
      messages.push_back(printable(finding.message, kMaxMessageBytes));
      // A conflict comes first: the other faults may be those of the stale read.
      denial = denial == Denial::conflict || finding.denial == Denial::forbidden ? denial : finding.denial;
    }
  }
  const std::string message = join(messages, "; ");
  Json status{{"status", "Failure"},
              {"code", static_cast<int>(denial)},
              {"reason", "Forbidden"},
              {"message", message},
              {"details", {{"name", write.name}, {"group", write.kind.group}, {"kind", write.resource}}}};
  if (denial == Denial::conflict) {
    // Some clients recognise a conflict by this sentence and not by its reason.
    status["reason"] = "Conflict";
    status["message"] = fmt::format(
        "Operation cannot be fulfilled on {}{}{} \"{}\": the object has been modified; please apply your changes to "
        "the "
        "latest version and try again ({})",
        write.resource, write.kind.group.empty() ? "" : ".", write.kind.group, write.name, message);
  } else if (denial == Denial::invalid) {
    // For this reason kubectl prints the causes in place of the message.
    status["reason"] = "Invalid";
    status["details"]["kind"] = write.kind.kind;
    status["details"]["causes"].push_back(
        {{"reason", "FieldValueInvalid"}, {"field", "metadata.ownerReferences"}, {"message", message}});
  }
  return status;
}

}  // namespace

std::string writeResponse(const Review& review, const Verdict& verdict) {
  Json response{{"uid", review.uid}, {"allowed", !verdict.denied()}};
  for (const Finding& finding : verdict.findings) {
    Json& annotation = response["auditAnnotations"][finding.rule];
    annotation = printable((annotation.is_null() ? "" : annotation.get<std::string>() + "; ") + finding.message,
                           kMaxMessageBytes);
    if (finding.mode == Mode::warn) {
      response["warnings"].push_back(printable(finding.message, kMaxWarningBytes));
    }
  }
  if (verdict.denied() && review.write) {
    response["status"] = statusFor(*review.write, verdict.findings);
  } else if (verdict.repairedOwners) {
    response["patchType"] = "JSONPatch";
    response["patch"] = encodeBase64(dump(patchFor(*verdict.repairedOwners)));
  }
  return R"({"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":)" + dump(response) + '}';
}

}  // namespace ownerguard
