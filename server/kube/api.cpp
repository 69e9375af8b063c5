#include "server/kube/api.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

namespace ownerguard {

bool ApiResponse::isList() const {
  const Value list = body.root();
  return ok() && list["kind"].text().ends_with("List") && (list["items"].isList() || !list["items"].isSet());
}

ApiResponse Api::sendOne(ApiRequest request, Instant deadline) { return send({std::move(request)}, deadline).front(); }

std::string listInPages(const std::function<ApiResponse(const ApiRequest&)>& send, ApiRequest request,
                        const std::function<bool(const Document& page, Value item)>& visit) {
  // Whole objects can take 3 MiB each.
  request.maxReplyBytes = (request.form == Form::whole ? 512UL : 64UL) << 20U;
  const std::string first = request.path + (request.form == Form::whole ? "limit=100" : "limit=500");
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
  // curl takes a length of 0 to mean that the text ends in a NUL.
  const std::unique_ptr<char, void (*)(void*)> encoded(
      curl_easy_escape(nullptr, text.empty() ? "" : std::to_address(text.begin()), static_cast<int>(text.size())),
      curl_free);
  return encoded ? encoded.get() : throw std::bad_alloc();
}

}  // namespace ownerguard
