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

PagedList::PagedList(ApiRequest request, const std::string& firstPageOnly)
    : next_(std::move(request)), path_(next_.path + (next_.form == Form::whole ? "limit=100" : "limit=500")) {
  // Whole objects can take 3 MiB each.
  next_.maxReplyBytes = (next_.form == Form::whole ? 512UL : 64UL) << 20U;
  next_.path = path_ + firstPageOnly;
}

void PagedList::take(const ApiResponse& response, const std::function<bool(Value item)>& visit) {
  const Value list = response.body.root();
  const std::string_view token = list["metadata"]["continue"].text();
  failure_ = response.isList() ? "" : response.ok() ? "the API server's reply is no list" : response.failure;
  isDone_ = !failure_.empty() || !std::ranges::all_of(list["items"].items(), visit) || token.empty();
  next_.path = path_ + "&continue=" + urlEncode(token);
}

std::string urlEncode(std::string_view text) {
  // curl takes a length of 0 to mean that the text ends in a NUL.
  const std::unique_ptr<char, void (*)(void*)> encoded(
      curl_easy_escape(nullptr, text.empty() ? "" : std::to_address(text.begin()), static_cast<int>(text.size())),
      curl_free);
  return encoded ? encoded.get() : throw std::bad_alloc();
}

}  // namespace ownerguard
