#pragma once

#include <string>

#include "server/kube/api.h"

namespace ownerguard {

// A Kubernetes Event.
struct EventOn {
  std::string apiVersion;
  std::string kind;
  std::string ns;
  std::string name;
  std::string uid;

  // Of the Events with one reason and one `occasion`, only the first is stored, whichever replicas send them.
  ApiRequest request(const char* type, const std::string& reason, const std::string& occasion,
                     const std::string& message) const;
};

}  // namespace ownerguard
