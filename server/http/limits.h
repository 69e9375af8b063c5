#pragma once

#include <array>
#include <chrono>
#include <cstddef>

namespace ownerguard {

// What one port accepts. The defaults are above anything that Kubernetes sends.
struct Limits {
  // A review holds two objects of up to 3 MiB each, which grow when written as JSON.
  std::size_t bodyBytes = 16UL << 20U;
  std::size_t headerBytes = 32UL << 10U;
  std::size_t connections = 2048;
  // Large bodies and small ones are counted apart, so that a few large ones cannot starve the rest.
  std::size_t largeBytesInFlight = 24UL << 20U;
  std::size_t smallBytesInFlight = 8UL << 20U;
  std::size_t smallBodyBytes = 64UL << 10U;
  std::chrono::milliseconds waitForRoom{1000};
  // For a handshake, for a request from its first byte to its last, and for taking the answer.
  std::chrono::milliseconds transferTime{10'000};
  // Longer than the 90 s after which the API server drops an idle connection, so that it is never us who closes one.
  std::chrono::milliseconds idleTime{120'000};
};

// Why a request or a connection got no judgement.
enum class Refusal { bodySize, headerSize, slowSender, bytesInFlight, connections, handshake };
inline constexpr std::array kRefusalNames{"body-size",       "header-size", "slow-sender",
                                          "bytes-in-flight", "connections", "handshake"};

}  // namespace ownerguard
