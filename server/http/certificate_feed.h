#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "base/time.h"
#include "server/http/tls.h"

namespace ownerguard {

// Follows a source of certificates, and says when to serve a new one. For one thread.
class CertificateFeed {
 public:
  struct Material {
    certs::Bundle bundle{};
    std::string clientCa{};

    bool operator==(const Material&) const = default;
  };

  // Gives nothing while there is no certificate yet. Throws std::exception.
  using Source = std::function<std::optional<Material>()>;

  struct Change {
    std::string error{};     // Why new material is ignored.
    bool isWaiting = false;  // New material waits for clients to learn its CA.
    TlsContext context{};    // To be served from now on.
  };

  CertificateFeed(Source source, std::function<bool(const certs::Bundle&)> isTrusted);

  // Takes new material once two calls in a row have read it, as its files may be written one by one. It is served when
  // clients trust it, or after a few seconds regardless.
  Change poll(Instant now);

  // What is served, and then what waits.
  std::vector<certs::Bundle> bundles() const;

 private:
  using State = std::variant<std::optional<Material>, std::string>;  // Or why it cannot be read.

  struct Candidate {
    certs::Bundle bundle;
    TlsContext context;
    Instant since;
  };

  State read() const;
  Change consider(const Material& material, Instant now);

  Source source_;
  std::function<bool(const certs::Bundle&)> isTrusted_;
  State seen_;
  State handled_;
  std::optional<certs::Bundle> served_;
  std::optional<Candidate> waiting_;
};

}  // namespace ownerguard
