#pragma once

#include "server/http/listener.h"
#include "server/webhook/handler.h"

namespace ownerguard {

// /mutate, /validate, and the webhooks of the trash and the probe. The arguments must outlive the listener.
std::unique_ptr<Listener> listenForReviews(const Address& address, ReviewHandler& handler, Metrics& metrics);
// /healthz, /readyz and /metrics.
std::unique_ptr<Listener> listenForProbes(const Address& address, const std::atomic<bool>& isReady,
                                          const Metrics& metrics);

}  // namespace ownerguard
