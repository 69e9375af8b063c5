#include "server/kube/url.h"

#include <curl/curl.h>

#include <memory>

#include "base/input_error.h"

namespace ownerguard {

Url Url::parse(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
  const auto part = [&](CURLUPart which) {
    char* found = nullptr;
    curl_url_get(url.get(), which, &found, CURLU_DEFAULT_PORT);
    const std::unique_ptr<char, void (*)(void*)> owned(found, curl_free);
    return std::string(found != nullptr ? found : "");
  };
  const CURLUcode code = curl_url_set(url.get(), CURLUPART_URL, text.c_str(), CURLU_PATH_AS_IS);
  // curl also takes one slash after the scheme, or three.
  const bool hasAuthority = (text.starts_with("https://") || text.starts_with("http://")) && text.find(":///") > 5;
  if (code != CURLUE_OK || !hasAuthority || text.find_first_of("@?#") != std::string::npos) {
    throw InputError(std::string("expected a URL such as https://host:8443, with no credentials, query or fragment") +
                     (code == CURLUE_OK ? "" : std::string(": ") + curl_url_strerror(code)));
  }
  const std::string path = part(CURLUPART_PATH);
  return {part(CURLUPART_SCHEME) == "https", Address::parse(part(CURLUPART_HOST) + ':' + part(CURLUPART_PORT)),
          path.substr(0, path.find_last_not_of('/') + 1)};
}

}  // namespace ownerguard
