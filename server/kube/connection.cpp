#include "server/kube/connection.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "base/environment.h"
#include "base/input_error.h"
#include "base/text.h"

namespace ownerguard {
namespace {

// By Form.
constexpr std::array kAccept{
    "Accept: application/json",
    "Accept: application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json",
    "Accept: application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json",
    "Accept: application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json",
};

CURL* newHandle() {
  static std::once_flag initialised;
  std::call_once(initialised, curl_global_init, CURL_GLOBAL_DEFAULT);
  CURL* const handle = curl_easy_init();
  return handle != nullptr ? handle : throw std::bad_alloc();
}

void setPem(CURL* handle, CURLoption option, std::string pem) {
  curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
  curl_easy_setopt(handle, option, pem.empty() ? nullptr : &blob);
}

// A bundled curl would look where it was built, which anyone may be able to create.
void trustSystemRoots(CURL* handle, CURLoption fileOption, CURLoption directoryOption) {
  const std::string file = environment("SSL_CERT_FILE");
  const std::string directory = environment("SSL_CERT_DIR");
  curl_easy_setopt(handle, fileOption, file.empty() ? nullptr : file.c_str());
  curl_easy_setopt(handle, directoryOption, directory.empty() ? "/etc/ssl/certs" : directory.c_str());
}

struct Reply {
  std::size_t limit;
  std::string body{};

  static std::size_t append(const char* data, std::size_t, std::size_t size, void* target) noexcept try {
    Reply& reply = *static_cast<Reply*>(target);
    if (reply.body.size() + size > reply.limit) {
      return 0;
    }
    reply.body.append(data, size);
    return size;
  } catch (const std::bad_alloc&) {
    return 0;
  }
};

ApiResponse readResponse(CURL* handle, const std::string& body) {
  long status = 0;
  curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
  ApiResponse response{.status = static_cast<int>(status)};
  for (curl_header* header = nullptr;
       curl_easy_header(handle, "Warning", response.warnings.size(), CURLH_HEADER, -1, &header) == CURLHE_OK;) {
    response.warnings.emplace_back(header->value);
  }
  curl_off_t seconds = 0;
  curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &seconds);
  if (status == 429 || (status >= 500 && seconds > 0)) {
    response.retryAfter = std::chrono::seconds(std::clamp<curl_off_t>(seconds, 1, 3600));
  }
  try {
    response.body = Document::parse(body);
  } catch (const InputError&) {
    response.failure = "the API server's reply is not JSON";
  }
  if (status / 100 != 2) {
    const std::string_view reason = response.body.root()["message"].text();
    response.failure =
        "the API server answered " + std::to_string(status) + (reason.empty() ? "" : ": " + printable(reason, 500));
  }
  return response;
}

}  // namespace

Connection::TextList Connection::listOf(const std::vector<std::string>& texts) {
  TextList list(nullptr, curl_slist_free_all);
  for (const std::string& text : texts) {
    list.reset(curl_slist_append(list.release(), text.c_str()));
    if (!list) {
      throw std::bad_alloc();
    }
  }
  return list;
}

Connection::Connection(const ClusterAccess& access)
    : access_(access), route_(listOf({"::" + access.server.address.text()})), handle_(newHandle(), curl_easy_cleanup) {
  CURL* const handle = handle_.get();
  // curl sends and verifies the URL's host, so the server's TLS name stands there, and the route leads to its address.
  Address named = access.server.address;
  if (access.server.secure && !access.tlsServerName.empty()) {
    named.host = access.tlsServerName;
    curl_easy_setopt(handle, CURLOPT_CONNECT_TO, route_.get());
  }
  origin_ = (access.server.secure ? "https://" : "http://") + named.text() + access.server.path;
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);  // At a deadline, it does not wait for a DNS query that hangs.
  curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  curl_easy_setopt(handle, CURLOPT_USERAGENT, "ownerguard/" OWNERGUARD_VERSION);
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, Reply::append);
  // Even where they are empty, these two keep curl from reading the environment.
  curl_easy_setopt(handle, CURLOPT_PROXY, access.proxy.c_str());
  curl_easy_setopt(handle, CURLOPT_NOPROXY, "");

  curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, access.skipTlsVerify ? 0L : 1L);
  curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, access.skipTlsVerify ? 0L : 2L);
  curl_easy_setopt(handle, CURLOPT_PROXY_SSL_VERIFYPEER, access.skipTlsVerify ? 0L : 1L);
  curl_easy_setopt(handle, CURLOPT_PROXY_SSL_VERIFYHOST, access.skipTlsVerify ? 0L : 2L);
  // As for kubectl, the cluster's CA vouches for an https:// proxy too.
  for (const auto& [blob, file, directory] :
       {std::array{CURLOPT_CAINFO_BLOB, CURLOPT_CAINFO, CURLOPT_CAPATH},
        std::array{CURLOPT_PROXY_CAINFO_BLOB, CURLOPT_PROXY_CAINFO, CURLOPT_PROXY_CAPATH}}) {
    if (access.ca.empty()) {
      trustSystemRoots(handle, file, directory);
    } else {
      setPem(handle, blob, access.ca);
      curl_easy_setopt(handle, file, nullptr);
      curl_easy_setopt(handle, directory, nullptr);
    }
  }
}

std::vector<std::string> Connection::headersFor(const ApiRequest& request, const Credentials& credentials) const {
  std::vector<std::string> headers = access_.headers;
  headers.emplace_back(kAccept.at(static_cast<std::size_t>(request.form)));
  if (!access_.tlsServerName.empty()) {
    headers.push_back("Host: " + access_.server.address.text());
  }
  if (!credentials.token.empty()) {
    headers.push_back("Authorization: Bearer " + printable(credentials.token, std::string::npos));
  }
  if (!request.body.empty()) {
    const char* const patch = request.method == "APPLY" ? "apply-patch+yaml" : "merge-patch+json";
    headers.push_back(std::string("Content-Type: application/") +
                      (request.method == "POST" || request.method == "DELETE" ? "json" : patch));
  }
  return headers;
}

ApiResponse Connection::exchange(const ApiRequest& request, const std::shared_ptr<const Credentials>& credentials,
                                 Instant deadline) {
  CURL* const handle = handle_.get();
  if (credentials != credentials_) {
    credentials_ = credentials;
    setPem(handle, CURLOPT_SSLCERT_BLOB, credentials->clientCertificate);
    setPem(handle, CURLOPT_SSLKEY_BLOB, credentials->clientKey);
  }
  const TextList headers = listOf(headersFor(request, *credentials));
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(handle, CURLOPT_URL, (origin_ + request.path).c_str());
  curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request.method == "APPLY" ? "PATCH" : request.method.c_str());
  if (request.body.empty()) {
    curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
  } else {
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request.body.c_str());
  }
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, std::max<long>(left.count() + 1, 1));
  Reply reply{request.maxReplyBytes};
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &reply);
  std::array<char, CURL_ERROR_SIZE> cause{};
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, cause.data());
  const CURLcode result = curl_easy_perform(handle);
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, nullptr);
  if (result == CURLE_WRITE_ERROR) {
    return {.failure = "the API server's reply is over " + std::to_string(request.maxReplyBytes >> 20U) + " MiB"};
  }
  if (result != CURLE_OK) {
    // The errors for a proxy's URL quote it, password included.
    const bool isSafe =
        cause.front() != '\0' && result != CURLE_COULDNT_RESOLVE_PROXY && result != CURLE_UNSUPPORTED_PROTOCOL;
    return {.failure = "cannot reach the API server at " + access_.server.address.text() +
                       (access_.proxy.empty() ? "" : " through its proxy") + ": " +
                       printable(isSafe ? cause.data() : curl_easy_strerror(result), CURL_ERROR_SIZE)};
  }
  return readResponse(handle, reply.body);
}

}  // namespace ownerguard
