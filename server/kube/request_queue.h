#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "base/mutex.h"
#include "server/kube/api.h"

namespace ownerguard {

// Runs requests on a bounded number of workers. That caps the load on the API server, and lets a caller leave at its
// deadline whichever step of a request hangs.
//
// Identical reads share a request, but never one that was sent before a caller's `sharedSince`. Callers that come too
// late for the one under way share the next, which goes out when that returns or after a short wait.
class RequestQueue : public Api {
 public:
  // Called on the workers. An exception is a failed request.
  using Perform = std::function<ApiResponse(const ApiRequest&, Instant deadline)>;

  RequestQueue(std::size_t workers, Perform perform, Clock::duration longestHold = std::chrono::milliseconds(150));
  ~RequestQueue() override;

  std::vector<ApiResponse> send(const std::vector<ApiRequest>& requests, Instant deadline) override;

 private:
  struct Job {
    ApiRequest request;
    Instant deadline;
    bool held = false;
    Instant sentAt{};
    std::promise<ApiResponse> promise{};
    std::shared_future<ApiResponse> response = promise.get_future();
  };
  using JobPointer = std::shared_ptr<Job>;

  // The shared requests for one thing.
  struct Lane {
    JobPointer underWay;
    JobPointer next;
  };

  JobPointer submit(const ApiRequest& request, Instant deadline) REQUIRES(mutex_);
  void enqueue(const JobPointer& job) REQUIRES(mutex_);
  void release(const JobPointer& job) REQUIRES(mutex_);
  void leaveLane(const JobPointer& job) REQUIRES(mutex_);

  void work();
  ApiResponse attempt(const ApiRequest& request, Instant deadline) const;

  const std::size_t maxWorkers_;
  const Perform perform_;
  const Clock::duration longestHold_;
  Mutex mutex_;
  std::condition_variable wake_;
  std::deque<JobPointer> queue_ GUARDED_BY(mutex_);
  std::map<std::pair<std::string, Form>, Lane> lanes_ GUARDED_BY(mutex_);
  std::size_t idleWorkers_ GUARDED_BY(mutex_) = 0;
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> workers_ GUARDED_BY(mutex_);
};

}  // namespace ownerguard
