#include "server/kube/name_search.h"

#include <algorithm>
#include <map>

namespace ownerguard {
namespace {

// Roughly, the requests for single names that cost the API server as much as a full page.
constexpr std::size_t kNamesPerPage = 8;

bool isPage(const ApiResponse& response) {
  return response.isList() && std::ranges::all_of(response.body.root()["items"].items(),
                                                  [](Value item) { return !item["metadata"]["uid"].text().empty(); });
}

}  // namespace

void searchNames(Api& api, Instant deadline, std::vector<NameSearch>& searches,
                 const std::function<void(std::size_t search, Value item)>& found) {
  std::map<std::size_t, std::string> nextPages;
  for (std::size_t index = 0; index < searches.size(); ++index) {
    nextPages[index] = "";
  }
  for (std::size_t pagesRead = 1; !nextPages.empty(); ++pagesRead) {
    std::vector<ApiRequest> requests;
    std::vector<std::size_t> asked;
    for (const auto& [index, token] : nextPages) {
      requests.push_back(
          {.path = searches[index].collection + "?limit=500" + (token.empty() ? "" : "&continue=" + urlEncode(token)),
           .metadataOnly = true});
      asked.push_back(index);
    }
    nextPages.clear();
    const std::vector<ApiResponse> responses = api.send(std::move(requests), deadline);
    for (std::size_t position = 0; position < asked.size(); ++position) {
      if (!isPage(responses[position])) {
        continue;
      }
      NameSearch& search = searches[asked[position]];
      const Value list = responses[position].body.root();
      for (const Value item : list["items"].items()) {
        if (search.names.erase(item["metadata"]["name"].string()) > 0) {
          found(asked[position], item);
        }
      }
      const std::string_view token = list["metadata"]["continue"].text();
      search.isComplete = token.empty();
      if (!token.empty() && pagesRead * kNamesPerPage < search.names.size()) {
        nextPages[asked[position]] = token;
      }
    }
  }
}

}  // namespace ownerguard
