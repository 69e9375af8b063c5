#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "base/value.h"

namespace ownerguard {

// What a reply should hold. A server that cannot give that form sends whole objects, or unaggregated discovery.
enum class Form { whole, metadata, metadataList, discovery };

struct ApiRequest {
  std::string path{};  // With its query, encoded.
  std::string body{};
  std::string method = "GET";  // PATCH sends a merge patch, and APPLY a server-side apply.
  Form form = Form::whole;
  std::size_t maxReplyBytes = 16UL << 20U;
  // Where set, the reply to the same GET for another caller will do, if that was sent later than this.
  std::optional<Instant> sharedSince{};
  bool hasAlternative = false;  // The caller can ask in another way, so a busy server is not waited for.
};

struct ApiResponse {
  int status = 0;         // 0 where none arrived.
  std::string failure{};  // Empty for a 2xx with a JSON body.
  Document body{};
  std::vector<std::string> warnings{};               // The headers, as they came.
  std::optional<std::chrono::seconds> retryAfter{};  // Set where the server is busy.

  bool ok() const { return failure.empty(); }
  // Whether it is a page of a list, perhaps an empty one.
  bool isList() const;
};

// An API server. Thread-safe.
class Api {
 public:
  virtual ~Api() = default;

  // Sends the requests side by side, and returns one response for each by the deadline, whatever the server does.
  virtual std::vector<ApiResponse> send(const std::vector<ApiRequest>& requests, Instant deadline) = 0;

  ApiResponse sendOne(ApiRequest request, Instant deadline = Clock::now() + std::chrono::seconds(5));
};

// One list, read page by page.
class PagedList {
 public:
  // The request's path ends in `?` or `&`. `firstPageOnly` is a further part of the query, starting with `&`.
  explicit PagedList(ApiRequest request, const std::string& firstPageOnly = "");

  bool isDone() const { return isDone_; }
  // What cut it short, or "".
  const std::string& failure() const { return failure_; }
  const ApiRequest& next() const { return next_; }
  // Takes the answer to next(). The list ends where `visit` returns false.
  void take(const ApiResponse& response, const std::function<bool(Value item)>& visit);

 private:
  ApiRequest next_;
  std::string path_;
  std::string failure_;
  bool isDone_ = false;
};

// Percent-encodes all but unreserved characters, for a path segment or a query value.
std::string urlEncode(std::string_view text);

}  // namespace ownerguard
