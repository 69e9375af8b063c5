#pragma once

#include <csignal>
#include <functional>

#include "server/tools/run/child.h"

namespace ownerguard {

// Thrown where a signal cuts the set-up short.
struct Interrupted : std::exception {
  explicit Interrupted(int signal) : exitCode(128 + signal) {}
  int exitCode;
};

// The process that starts all others, and adopts their orphans. It is a child of the one that the user started, in a
// group of its own, so that it is still there to clean up when that one or its whole group is killed.
class Supervisor {
 public:
  // Returns in both processes, with the exit code that `work` returns in the supervisor. Call before any thread starts.
  static int run(const std::function<int(Supervisor&)>& work);

  // A moment's wait. Throws Interrupted.
  void pause();
  // Runs the command in the user's process group, passing signals on, and returns its exit code.
  int attend(Launch launch);

 private:
  Supervisor(const sigset_t& signals, pid_t front, pid_t group) : signals_(signals), front_(front), group_(group) {}

  // Its number is 0 or SIGCHLD where none came that is the user's.
  siginfo_t await(std::chrono::milliseconds longest) const;

  sigset_t signals_;
  pid_t front_;
  pid_t group_;
  std::optional<Child> command_;
};

}  // namespace ownerguard
