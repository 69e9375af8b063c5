#include "server/kube/self_registration.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "server/log.h"

namespace ownerguard {
namespace {

using namespace std::chrono_literals;

// Not the name that `manifests` uses, so that an installed ownerguard is left alone.
constexpr const char* kName = "ownerguard-attached";
constexpr std::array kCollections{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"};

std::string pathOf(const char* collection) {
  return fmt::format("/apis/admissionregistration.k8s.io/v1/{}/{}", collection, kName);
}

}  // namespace

SelfRegistration::SelfRegistration(Api& api, Endpoint endpoint, Probed& probed)
    : api_(api), endpoint_(std::move(endpoint)), probed_(probed) {
  endpoint_.name = kName;
}

ApiResponse SelfRegistration::send(const ApiRequest& request) {
  return api_.send({request}, Clock::now() + 5s).front();
}

int SelfRegistration::probe(std::string& failure) {
  std::ranges::fill(probed_, false);
  failure = send({"/api/v1/namespaces?dryRun=All",
                  fmt::format(R"({{"metadata":{{"name":"ownerguard-probe","labels":{{"{}":"{}"}}}}}})", kProbeLabel,
                              endpoint_.probe),
                  "POST"})
                .failure;
  return static_cast<int>(
      std::ranges::count_if(probed_, [](const std::atomic<bool>& probed) { return probed.load(); }));
}

bool SelfRegistration::apply(const Rulebook& rulebook, const std::function<bool()>& pause) {
  // A new value each time, so that a call proves this version of the configurations and no earlier one.
  endpoint_.probe = std::to_string(Clock::now().time_since_epoch().count());
  const std::vector<std::string> configurations = webhookConfigurations(rulebook, endpoint_);
  for (std::size_t index = 0; index < kCollections.size(); ++index) {
    const ApiResponse response =
        send({pathOf(kCollections.at(index)) + "?fieldManager=ownerguard&force=true", configurations[index], "APPLY"});
    applied_ = applied_ || response.ok();
    if (!response.ok()) {
      throw std::runtime_error("--register: " + response.failure);
    }
  }
  const Instant deadline = Clock::now() + 15s;
  for (std::string failure; probe(failure) < 2;) {
    if (Clock::now() > deadline) {
      throw std::runtime_error("--register: the API server does not call " + endpoint_.url +
                               (failure.empty() ? "" : ": " + failure));
    }
    if (!pause()) {
      return false;
    }
  }
  return true;
}

SelfRegistration::~SelfRegistration() try {
  if (!applied_) {
    return;
  }
  for (const char* const collection : kCollections) {
    const ApiResponse response = send({.path = pathOf(collection), .method = "DELETE"});
    if (!response.ok() && response.status != 404) {
      log(Level::error, "not unregistered",
          {{"reason", response.failure}, {"action", fmt::format("kubectl delete {} {}", collection, kName)}});
    }
  }
  const Instant deadline = Clock::now() + 5s;
  for (std::string failure; probe(failure) > 0 && Clock::now() < deadline;) {
    std::this_thread::sleep_for(20ms);
  }
} catch (const std::exception&) {
  return;  // Only memory can run out here, and the process is ending.
}

}  // namespace ownerguard
