#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <semaphore>

#include "server/kube/request_queue.h"

namespace ownerguard::test {
namespace {

using namespace std::chrono_literals;

// An API server that answers when it is told to. The status is the number of the request.
struct SlowServer {
  std::atomic<int> requests = 0;
  std::counting_semaphore<> arrivals{0};
  std::counting_semaphore<> answers{0};

  RequestQueue::Perform perform() {
    return [this](const ApiRequest&, Instant) {
      const int number = ++requests;
      arrivals.release();
      return answers.try_acquire_for(20s) ? ApiResponse{number} : ApiResponse();
    };
  }

  bool receives() { return arrivals.try_acquire_for(20s); }
};

std::future<std::vector<ApiResponse>> ask(Api& api, std::vector<ApiRequest> requests) {
  return std::async(std::launch::async,
                    [&api, sent = std::move(requests)] { return api.send(sent, Clock::now() + 20s); });
}

TEST_CASE("identical reads share a request, but never one that was sent before they were asked for") {
  SlowServer server;
  RequestQueue queue(4, server.perform(), 20s);
  const Instant before = Clock::now();
  auto first = ask(queue, {{.path = "/owner", .sharedSince = before}});
  REQUIRE(server.receives());
  const ApiRequest tooLate{.path = "/owner", .sharedSince = Clock::now()};
  auto others = ask(queue, {{.path = "/owner", .sharedSince = before}, tooLate, tooLate, {"/marker"}});
  REQUIRE(server.receives());
  server.answers.release(3);
  std::vector<int> numbers;
  std::ranges::transform(others.get(), std::back_inserter(numbers), &ApiResponse::status);
  CHECK(first.get().front().status == 1);
  CHECK(numbers == std::vector{1, 3, 3, 2});
}

TEST_CASE("a read that hangs does not take later ones along") {
  SlowServer server;
  RequestQueue queue(4, server.perform(), 1ms);
  auto first = ask(queue, {{.path = "/owner", .sharedSince = Clock::now()}});
  REQUIRE(server.receives());
  auto second = ask(queue, {{.path = "/owner", .sharedSince = Clock::now()}});
  CHECK(server.receives());
  server.answers.release(2);
  CHECK(first.get().front().status == 1);
  CHECK(second.get().front().status == 2);
}

TEST_CASE("requests run side by side up to the cap, and a caller leaves at its deadline") {
  SlowServer server;
  RequestQueue queue(3, server.perform());
  auto batch = ask(queue, std::vector<ApiRequest>(5, {"/owner"}));
  for (int worker = 0; worker < 3; ++worker) {
    REQUIRE(server.receives());
  }
  CHECK_FALSE(queue.sendOne({"/late"}, Clock::now() + 50ms).ok());
  CHECK(server.requests == 3);
  server.answers.release(5);
  CHECK(std::ranges::all_of(batch.get(), &ApiResponse::ok));
}

TEST_CASE("no fresh read is ever older than its review, however many threads ask") {
  std::atomic<int> version = 0;
  RequestQueue queue(4, [&](const ApiRequest&, Instant) {
    const int seen = version;
    std::this_thread::yield();
    return ApiResponse{seen};
  });
  std::atomic<int> stale = 0;
  std::vector<std::jthread> reviews(8);
  for (std::jthread& review : reviews) {
    review = std::jthread([&] {
      for (int round = 0; round < 300; ++round) {
        const int written = ++version;
        const Instant arrived = Clock::now();
        stale += queue.sendOne({.path = "/owner", .sharedSince = arrived}, arrived + 20s).status < written ? 1 : 0;
      }
    });
  }
  reviews.clear();
  CHECK(stale == 0);
}

}  // namespace
}  // namespace ownerguard::test
