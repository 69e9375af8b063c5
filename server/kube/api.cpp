#include "server/kube/api.h"

#include <algorithm>
#include <cctype>

namespace ownerguard {

bool ApiResponse::isList() const {
  const Value list = body.root();
  return ok() && list["kind"].text().ends_with("List") && (list["items"].isList() || !list["items"].isSet());
}

ApiResponse Api::sendOne(ApiRequest request, Instant deadline) { return send({std::move(request)}, deadline).front(); }

std::string listInPages(const std::function<ApiResponse(const ApiRequest&)>& send, ApiRequest request,
                        const std::function<bool(const Document& page, Value item)>& visit) {
  // Whole objects can take 3 MiB each.
  request.maxReplyBytes = (request.metadataOnly ? 64UL : 512UL) << 20U;
  const std::string first = request.path + (request.metadataOnly ? "limit=500" : "limit=100");
  for (request.path = first;;) {
    const ApiResponse response = send(request);
    const Value list = response.body.root();
    if (!response.isList()) {
      return response.ok() ? "the API server's reply is no list" : response.failure;
    }
    const std::string_view next = list["metadata"]["continue"].text();
    if (!std::ranges::all_of(list["items"].items(), [&](Value item) { return visit(response.body, item); }) ||
        next.empty()) {
      return "";
    }
    request.path = first + "&continue=" + urlEncode(next);
  }
}

std::string urlEncode(std::string_view text) {
  std::string encoded;
  encoded.reserve(text.size());
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::isalnum(byte) != 0 || letter == '-' || letter == '.' || letter == '_' || letter == '~') {
      encoded += letter;
    } else {
      constexpr std::string_view kDigits = "0123456789ABCDEF";
      encoded.append({'%', kDigits[byte >> 4U], kDigits[byte & 15U]});
    }
  }
  return encoded;
}

}  // namespace ownerguard
