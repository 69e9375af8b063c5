#include "server/kube/request_queue.h"

#include <algorithm>
#include <utility>

namespace ownerguard {
namespace {

constexpr std::size_t kMaxQueued = 4096;

ApiResponse late() { return {.failure = "the API server did not answer before the deadline"}; }

std::pair<std::string, Form> keyOf(const ApiRequest& request) { return {request.path, request.form}; }

}  // namespace

RequestQueue::RequestQueue(std::size_t workers, Perform perform, Clock::duration longestHold)
    : maxWorkers_(workers), perform_(std::move(perform)), longestHold_(longestHold) {}

RequestQueue::~RequestQueue() {
  const Lock lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
}

std::vector<ApiResponse> RequestQueue::send(const std::vector<ApiRequest>& requests, Instant deadline) {
  std::vector<JobPointer> jobs;
  jobs.reserve(requests.size());
  Lock lock(mutex_);
  for (const ApiRequest& request : requests) {
    jobs.push_back(submit(request, deadline));
  }
  const bool anyIsHeld = std::ranges::any_of(jobs, &Job::held);
  lock.unlock();

  const auto isDoneBy = [](const JobPointer& job, Instant time) {
    return job->response.wait_until(time) == std::future_status::ready;
  };
  // A request that hangs must not take those behind it along.
  const Instant holdEnds = std::min(deadline, Clock::now() + longestHold_);
  if (anyIsHeld && !std::ranges::all_of(jobs, [&](const JobPointer& job) { return isDoneBy(job, holdEnds); })) {
    lock.lock();
    std::ranges::for_each(jobs, [this](const JobPointer& job) REQUIRES(mutex_) { release(job); });
    lock.unlock();
  }
  std::vector<ApiResponse> responses;
  responses.reserve(jobs.size());
  for (const JobPointer& job : jobs) {
    responses.push_back(isDoneBy(job, deadline) ? job->response.get() : late());
  }
  return responses;
}

RequestQueue::JobPointer RequestQueue::submit(const ApiRequest& request, Instant deadline) {
  const std::optional<Instant> since = request.sharedSince;
  if (const auto found = since ? lanes_.find(keyOf(request)) : lanes_.end(); since && found != lanes_.end()) {
    Lane& lane = found->second;
    if (lane.underWay && lane.underWay->sentAt > *since) {
      return lane.underWay;
    }
    if (!lane.next) {
      lane.next = std::make_shared<Job>(Job{.request = request, .deadline = deadline, .held = true});
    }
    lane.next->deadline = std::max(lane.next->deadline, deadline);
    return lane.next;
  }
  auto job = std::make_shared<Job>(Job{request, deadline});
  if (queue_.size() >= kMaxQueued) {
    job->promise.set_value({.failure = "too many lookups are waiting for the API server"});
    return job;
  }
  if (since) {
    lanes_[keyOf(job->request)].next = job;
  }
  enqueue(job);
  return job;
}

void RequestQueue::enqueue(const JobPointer& job) {
  queue_.push_back(job);
  if (queue_.size() > idleWorkers_ && workers_.size() < maxWorkers_ && !stopping_) {
    workers_.emplace_back([this] { work(); });
  }
  wake_.notify_one();
}

void RequestQueue::release(const JobPointer& job) {
  if (job && std::exchange(job->held, false)) {
    enqueue(job);
  }
}

void RequestQueue::leaveLane(const JobPointer& job) {
  const auto found = job->request.sharedSince ? lanes_.find(keyOf(job->request)) : lanes_.end();
  if (found == lanes_.end() || found->second.underWay != job) {
    return;
  }
  found->second.underWay.reset();
  release(found->second.next);
  if (!found->second.next) {
    lanes_.erase(found);
  }
}

void RequestQueue::work() {
  Lock lock(mutex_);
  while (true) {
    ++idleWorkers_;
    wake_.wait(lock, [this]() REQUIRES(mutex_) { return stopping_ || !queue_.empty(); });
    --idleWorkers_;
    if (stopping_) {
      return;
    }
    const JobPointer job = std::move(queue_.front());
    queue_.pop_front();
    job->sentAt = Clock::now();
    if (job->request.sharedSince) {
      lanes_[keyOf(job->request)] = {job, nullptr};
    }
    const Instant deadline = job->deadline;
    lock.unlock();
    ApiResponse response = attempt(job->request, deadline);
    lock.lock();
    leaveLane(job);
    job->promise.set_value(std::move(response));
  }
}

ApiResponse RequestQueue::attempt(const ApiRequest& request, Instant deadline) const try {
  const ApiResponse response = Clock::now() < deadline ? perform_(request, deadline) : late();
  return response.status == 0 && Clock::now() >= deadline ? late() : response;
} catch (const std::exception& error) {
  return {.failure = error.what()};
}

}  // namespace ownerguard
