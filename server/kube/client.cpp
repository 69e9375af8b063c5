#include "server/kube/client.h"

#include "policies/model/input_error.h"

namespace ownerguard {
namespace {

constexpr std::size_t kWorkers = 16;
constexpr std::size_t kMaxQueued = 4096;

ApiResponse late() { return {.failure = "the API server did not answer before the deadline"}; }

}  // namespace

Client::Client(ClusterAccess access) : access_(std::move(access)), token_(access_.token) {
  workers_.reserve(kWorkers);
  while (workers_.size() < kWorkers) {
    workers_.emplace_back([this] { work(); });
  }
}

Client::~Client() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
}

std::vector<ApiResponse> Client::send(std::vector<ApiRequest> requests, Instant deadline) {
  std::vector<std::future<ApiResponse>> futures;
  for (ApiRequest& request : requests) {
    Job job{std::move(request), deadline};
    futures.push_back(job.response.get_future());
    const std::lock_guard lock(mutex_);
    if (jobs_.size() < kMaxQueued) {
      jobs_.push_back(std::move(job));
      wake_.notify_one();
    } else {
      job.response.set_value({.failure = "too many lookups are waiting for the API server"});
    }
  }
  std::vector<ApiResponse> responses;
  responses.reserve(futures.size());
  for (auto& future : futures) {
    responses.push_back(future.wait_until(deadline) == std::future_status::ready ? future.get() : late());
  }
  return responses;
}

void Client::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (stopping_) {
      return;
    }
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    std::unique_ptr<Connection> connection;
    if (!idle_.empty()) {
      connection = std::move(idle_.back());
      idle_.pop_back();
    }
    lock.unlock();
    ApiResponse response;
    try {
      connection = connection ? std::move(connection) : std::make_unique<Connection>(access_);
      response = perform(job, *connection);
    } catch (const std::exception& error) {
      connection.reset();
      response.failure = error.what();
    }
    lock.lock();
    if (connection) {
      idle_.push_back(std::move(connection));
    }
    job.response.set_value(std::move(response));
  }
}

ApiResponse Client::perform(const Job& job, Connection& connection) {
  if (Clock::now() >= job.deadline) {
    return late();
  }
  const std::string sent = token({});
  ApiResponse response = connection.exchange(job.request, sent, job.deadline);
  // The token may just have rotated, or the server closed an idle connection as we used it. Every request that we
  // send is safe to repeat.
  const std::string current = response.status == 401 ? token(sent) : sent;
  if ((response.status == 0 || (response.status == 401 && current != sent)) && Clock::now() < job.deadline) {
    response = connection.exchange(job.request, current, job.deadline);
  }
  return response.status == 0 && Clock::now() >= job.deadline ? late() : response;
}

std::string Client::token(std::optional<std::string_view> refused) {
  const std::lock_guard lock(tokenMutex_);
  if (access_.renewToken && (refused == token_.text || Clock::now() > token_.expires)) {
    try {
      token_ = access_.renewToken();
    } catch (const InputError&) {
      return token_.text;  // The old one is still the best that we have.
    }
  }
  return token_.text;
}

}  // namespace ownerguard
