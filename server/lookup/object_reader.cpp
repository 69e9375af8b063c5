#include "server/lookup/object_reader.h"

#include <boost/scope/scope_exit.hpp>

#include <algorithm>
#include <map>

namespace ownerguard {
namespace {

// A read that may come from a cache can also be one that another review began this much earlier.
constexpr std::chrono::milliseconds kSharedAge{250};
constexpr std::chrono::minutes kRefusalLifetime{1};
// Roughly, the requests for single names that cost the API server as much as a page of 500.
constexpr std::size_t kNamesPerPage = 8;

std::string escapeSelectorValue(std::string_view value) {
  std::string escaped;
  for (const char letter : value) {
    if (letter == '\\' || letter == ',' || letter == '=') {
      escaped += '\\';
    }
    escaped += letter;
  }
  return escaped;
}

// The API server decodes a path before it routes it, so any other name could lead to a subresource.
bool isPathSegment(const std::string& name) {
  return !name.empty() && name != "." && name != ".." && name.find_first_of("/%") == std::string::npos;
}

bool isWanted(const ObjectRead& read, Value item) {
  const Value metadata = item["metadata"];
  return metadata["name"].text() == read.query->name && metadata["namespace"].text() == read.ns &&
         !metadata["uid"].text().empty();
}

// An aggregated API may ignore the selector, so the name is checked.
Value wantedItem(const ObjectRead& read, const ApiResponse& response) {
  const std::vector<Value> items = response.body.root()["items"].items();
  const auto found = std::ranges::find_if(items, [&](Value item) { return isWanted(read, item); });
  return response.ok() && found != items.end() ? *found : Value();
}

ObjectAnswer present(const ObjectRead& read, Value item) {
  return {.presence = Presence::present, .object = storedObjectOf(*read.resource, item, read.query->whole)};
}

// Not NotOlderThan, for which an API server on an older etcd would wait until its cache happens to move on.
std::string atVersion(const ObjectRead& read) {
  return read.version.empty() ? "" : "&resourceVersionMatch=Exact&resourceVersion=" + urlEncode(read.version);
}

bool isPage(const ApiResponse& response) {
  return response.isList() && std::ranges::all_of(response.body.root()["items"].items(),
                                                  [](Value item) { return !item["metadata"]["uid"].text().empty(); });
}

// Sends one request for each read, side by side, and takes out those for which `settle` returns true.
template <typename Request, typename Settle>
void askForEach(Api& api, const Window& window, ObjectReads& reads, Request request, Settle settle) {
  if (reads.empty()) {
    return;
  }
  std::vector<ApiRequest> requests;
  std::ranges::transform(reads, std::back_inserter(requests), request);
  const std::vector<ApiResponse> responses = api.send(requests, window.deadline);
  ObjectReads open;
  for (std::size_t index = 0; index < reads.size(); ++index) {
    if (!settle(reads[index], responses[index])) {
      open.push_back(std::move(reads[index]));
    }
  }
  reads = std::move(open);
}

// The reads that one collection is searched for.
struct Search {
  std::multimap<std::pair<std::string, std::string>, ObjectRead> open{};  // By namespace and name.
  std::string next{};                                                     // The token for its next page.

  // Returns whether there is another page.
  bool take(Value list) {
    for (const Value item : list["items"].items()) {
      const auto [first, last] =
          open.equal_range({item["metadata"]["namespace"].string(), item["metadata"]["name"].string()});
      std::for_each(first, last, [&](const auto& entry) { *entry.second.answer = present(entry.second, item); });
      open.erase(first, last);
    }
    next = list["metadata"]["continue"].text();
    for (auto& [name, read] : open) {
      read.version = list["metadata"]["resourceVersion"].text();
      *read.answer = {next.empty() ? Presence::absent : Presence::unknown};
    }
    if (next.empty()) {
      open.clear();
    }
    return !open.empty();
  }
};

}  // namespace

std::string ObjectRead::listPath() const {
  return resource->collection(ns) + "?fieldSelector=metadata.name%3D" + urlEncode(escapeSelectorValue(query->name));
}

std::shared_ptr<const StoredObject> storedObjectOf(const ApiResource& resource, Value item, bool whole) {
  StoredObject object = readStoredObject(resource.apiVersion, resource.kind, item);
  object.labels = item["metadata"]["labels"].json();
  object.content = whole ? Document::parse(item.json()) : Document();
  return std::make_shared<const StoredObject>(std::move(object));
}

void ObjectReader::readCached(ObjectReads& reads, const Window& window) {
  const auto request = [&](const ObjectRead& read) {
    return ApiRequest{.path = read.listPath() + "&resourceVersion=0",
                      .form = Form::metadataList,
                      .sharedSince = window.arrived - kSharedAge,
                      .hasAlternative = true};
  };
  askForEach(api_, window, reads, request, [](const ObjectRead& read, const ApiResponse& response) {
    const Value item = wantedItem(read, response);
    const bool isExpected =
        item.isSet() && (read.query->uid.empty() || item["metadata"]["uid"].text() == read.query->uid);
    if (isExpected) {
      *read.answer = present(read, item);
    }
    return isExpected;
  });
}

void ObjectReader::readFresh(ObjectReads reads, const Window& window) {
  if (reads.size() > kMaxSingleReads) {
    searchCollections(reads, window, Stage::padded);
  }
  // In a burst, GETs would queue until their deadlines, while one list answers many reviews.
  const bool isBurst = waitingGets_ >= kMaxWaitingGets;
  if (!isBurst) {
    get(reads, window);
  }
  searchCollections(reads, window, Stage::cluster);
  searchCollections(reads, window, Stage::ownNamespace);
  if (isBurst) {
    get(reads, window);
  }
  listByName(reads, window);
}

bool ObjectReader::mayGet(const ObjectRead& read, Instant now) {
  const std::string path = read.resource->collection("");
  const Lock lock(mutex_);
  const Instant* const refusedUntil = getRefusedUntil_.find(path);
  return isPathSegment(read.query->name) && (refusedUntil == nullptr || *refusedUntil < now);
}

void ObjectReader::get(ObjectReads& reads, const Window& window) {
  const Instant now = Clock::now();
  const auto others = std::ranges::stable_partition(reads, [&](const ObjectRead& read) { return mayGet(read, now); });
  const ObjectReads listed(others.begin(), others.end());
  reads.erase(others.begin(), others.end());
  const auto request = [&](const ObjectRead& read) {
    return ApiRequest{.path = read.resource->collection(read.ns) + '/' + urlEncode(read.query->name),
                      .form = read.query->whole ? Form::whole : Form::metadata,
                      .sharedSince = window.arrived};
  };
  const std::size_t count = reads.size();
  waitingGets_ += count;
  const boost::scope::scope_exit answered([&] { waitingGets_ -= count; });
  askForEach(api_, window, reads, request, [&](const ObjectRead& read, const ApiResponse& response) {
    const Value body = response.body.root();
    if (response.status == 403 || response.status == 405) {
      const Lock lock(mutex_);
      getRefusedUntil_[read.resource->collection("")] = now + kRefusalLifetime;
      return false;
    }
    if (response.ok() && isWanted(read, body)) {
      *read.answer = present(read, body);
    } else if (response.status == 404 && body["details"]["name"].text() == read.query->name) {
      *read.answer = {Presence::absent};
    } else {
      // A 404 that names no object means that the resource itself has gone.
      if (response.status == 404) {
        discovery_.forget(*read.resource);
      }
      *read.answer = {Presence::unknown,
                      response.ok() ? "the API server's reply is not the object that was asked for" : response.failure};
    }
    return true;
  });
  reads.insert(reads.end(), listed.begin(), listed.end());
}

std::string ObjectReader::listFor(const ObjectRead& read, Stage stage) {
  if (stage == Stage::ownNamespace) {
    return read.version.empty() || read.ns.empty()
               ? ""
               : read.resource->collection(read.ns) + "?limit=100" + atVersion(read);
  }
  if (!read.version.empty()) {
    return "";
  }
  return stage == Stage::padded ? read.resource->collection(read.ns) + "?limit=500"
                                : read.resource->collection("") + "?limit=16";
}

void ObjectReader::searchCollections(ObjectReads& reads, const Window& window, Stage stage) {
  const bool isPadded = stage == Stage::padded;
  std::map<std::string, Search> searches;
  for (ObjectRead& read : std::exchange(reads, {})) {
    const std::string path = listFor(read, stage);
    if (path.empty() || read.query->whole || !discovery_.whyListsMayHide(*read.resource, window).empty()) {
      reads.push_back(std::move(read));
    } else {
      searches[path].open.emplace(std::pair{read.ns, read.query->name}, read);
    }
  }

  std::vector<std::pair<const std::string, Search>*> unfinished;
  for (auto& entry : searches) {
    if (!isPadded || entry.second.open.size() >= kNamesPerPage) {
      unfinished.push_back(&entry);
    }
  }
  for (std::size_t pages = 1; !unfinished.empty(); ++pages) {
    std::vector<ApiRequest> requests;
    for (const auto* const entry : unfinished) {
      const auto& [path, search] = *entry;
      requests.push_back({.path = path + (search.next.empty() ? "" : "&continue=" + urlEncode(search.next)),
                          .form = Form::metadataList,
                          .sharedSince = window.arrived,
                          .hasAlternative = true});
    }
    const std::vector<ApiResponse> responses = api_.send(requests, window.deadline);
    auto response = responses.begin();
    for (auto* const entry : std::exchange(unfinished, {})) {
      Search& search = entry->second;
      if (isPage(*response) && search.take(response->body.root()) && isPadded &&
          pages * kNamesPerPage < search.open.size()) {
        unfinished.push_back(entry);
      }
      ++response;
    }
  }
  for (auto& [path, search] : searches) {
    for (auto& [name, read] : search.open) {
      reads.push_back(std::move(read));
    }
  }
}

void ObjectReader::listByName(ObjectReads& reads, const Window& window) {
  const auto request = [&](const ObjectRead& read) {
    return ApiRequest{.path = read.listPath() + atVersion(read),
                      .form = read.query->whole ? Form::whole : Form::metadataList,
                      .sharedSince = window.arrived};
  };
  askForEach(api_, window, reads, request, [&](const ObjectRead& read, const ApiResponse& response) {
    const Value list = response.body.root();
    if (const Value item = wantedItem(read, response); item.isSet()) {
      *read.answer = present(read, item);
    } else if (response.isList() && list["items"].size() == 0 && list["metadata"]["continue"].text().empty()) {
      const std::string doubt = discovery_.whyListsMayHide(*read.resource, window);
      *read.answer = {doubt.empty() ? Presence::absent : Presence::unknown, doubt};
    } else {
      if (response.ok() || response.status == 404) {
        discovery_.forget(*read.resource);
      }
      *read.answer = {Presence::unknown,
                      response.ok() ? "the API server's reply is not the list that was asked for" : response.failure};
    }
    return true;
  });
}

}  // namespace ownerguard
