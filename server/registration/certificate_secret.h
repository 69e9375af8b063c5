#pragma once

#include <functional>
#include <string>

#include "certs/rotation.h"
#include "server/kube/api.h"

namespace ownerguard {

// The Secret through which replicas share their certificates. Every write holds the version that was read, so of
// replicas that start together one wins and the others take its result. For one thread.
class CertificateSecret {
 public:
  struct Outcome {
    std::string failure{};
    bool isChanging = false;  // This replica or another has just written it.
  };

  CertificateSecret(Api& api, const std::string& ns, const std::string& name, certs::Demand demand);

  // Reads the Secret, and takes one step of a renewal if one is due. Data that ownerguard did not write, or wrote in a
  // later format, is served and never changed.
  Outcome sync(const std::function<bool(const certs::Bundle&)>& isTrusted);

  // As last stored. Empty before that.
  const certs::Keyring& keyring() const { return keyring_; }

 private:
  Outcome store(const certs::Keyring& keyring, std::string_view version);

  Api& api_;
  std::string description_;
  std::string path_;
  certs::Demand demand_;
  certs::Keyring keyring_;
};

}  // namespace ownerguard
