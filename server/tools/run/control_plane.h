#pragma once

#include <filesystem>
#include <functional>
#include <list>

#include "server/kube/access.h"
#include "server/tools/run/child.h"

namespace ownerguard {

// etcd and kube-apiserver on loopback, and the garbage collector where kube-controller-manager is to be had.
class ControlPlane {
 public:
  // Returns once it answers. `pause` waits between tries, and may throw. Throws std::runtime_error.
  ControlPlane(std::filesystem::path directory, const std::function<void()>& pause);

  // An administrator's.
  std::string kubeconfig() const { return directory_ / "admin.kubeconfig"; }
  // Throws std::runtime_error for a program that has ended.
  void requireRunning() const;

 private:
  void start(const std::string& program, const Variables& flags);

  std::filesystem::path directory_;
  std::list<Child> programs_;
};

// A loopback address that nothing listens on just now.
Address freeAddress();

// Makes up a token, and appends a line for it to the text of a --token-auth-file. Its user may do anything.
std::string addAdministrator(const std::string& user, std::string& tokens);

// Returns once a GET of the path succeeds. `pause` waits between tries, and may throw. Throws std::runtime_error.
void awaitAnswer(const ClusterAccess& access, const std::string& path, const std::function<void()>& pause);

}  // namespace ownerguard
