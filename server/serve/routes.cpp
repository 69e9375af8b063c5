#include "server/serve/routes.h"

#include "base/input_error.h"
#include "base/mutex.h"
#include "server/telemetry/log.h"
#include "server/webhook/trash_handler.h"

namespace ownerguard {
namespace {

template <typename Answer>
Listener::Handler answering(Phase phase, Metrics& metrics, Answer answer) {
  return [phase, &metrics, answer](const HttpRequest& request) -> HttpResponse {
    try {
      return {200, answer(request), "application/json"};
    } catch (const InputError& error) {
      metrics.countMalformedReview(nameOf(phase));
      log(Level::warning, "malformed review", {{"reason", error.what()}});
      return {400, std::string("ownerguard: malformed AdmissionReview: ") + error.what() + '\n'};
    }
  };
}

}  // namespace

std::unique_ptr<Listener> listenForReviews(const Address& address, ReviewHandler& handler, Metrics& metrics) {
  std::ranges::for_each(kRefusalNames, [&](const char* reason) { metrics.countRefusals(reason, 0); });
  struct Lines {
    Mutex mutex;
    TokenBucket rate GUARDED_BY(mutex){10, std::chrono::seconds(10)};
  };
  const auto onRefusal = [&metrics, lines = std::make_shared<Lines>()](Refusal refusal, std::string_view detail) {
    const char* const limit = kRefusalNames.at(static_cast<std::size_t>(refusal));
    metrics.countRefusals(limit, 1);
    if (const Lock lock(lines->mutex); lines->rate.take(Clock::now())) {
      log(Level::warning, "refused", {{"limit", limit}, {"reason", detail}});
    }
  };
  auto listener = std::make_unique<Listener>(address, Listener::Options{.secure = true, .onRefusal = onRefusal});
  for (const Phase phase : {Phase::mutating, Phase::validating}) {
    const auto judge = [phase, &handler](const HttpRequest& request) {
      return handler.answer(phase, request.body, request.arrived, request.timeout);
    };
    const auto probe = [phase](const HttpRequest& request) { return answerProbe(phase, request.body); };
    listener->post(phase == Phase::mutating ? "/mutate" : "/validate", answering(phase, metrics, judge));
    const auto trash = [&handler](const HttpRequest& request) {
      return answerTrashReview(request.body, request.arrived, request.timeout, handler.cluster(), handler.trash());
    };
    listener->post("/trash/" + std::string(nameOf(phase)), answering(phase, metrics, trash));
    listener->post("/probe/" + std::string(nameOf(phase)), answering(phase, metrics, probe));
  }
  return listener;
}

std::unique_ptr<Listener> listenForProbes(const Address& address, const std::atomic<bool>& isReady,
                                          const Metrics& metrics) {
  auto listener =
      std::make_unique<Listener>(address, Listener::Options{.limits = {.bodyBytes = 0, .connections = 256}});
  listener->get("/healthz", [] { return HttpResponse{200, "ok\n"}; });
  listener->get("/readyz", [&] { return isReady ? HttpResponse{200, "ok\n"} : HttpResponse{503, "not ready\n"}; });
  listener->get("/metrics",
                [&] { return HttpResponse{200, metrics.text(), "text/plain; version=0.0.4; charset=utf-8"}; });
  return listener;
}

}  // namespace ownerguard
