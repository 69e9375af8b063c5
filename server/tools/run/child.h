#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace ownerguard {

using Variables = std::map<std::string, std::string>;

struct Launch {
  std::vector<std::string> command{};
  Variables variables{};  // On top of ours.
  std::string log{};      // Where set, it takes the output, and there is no input.
  pid_t group = 0;        // By default its own, which keeps it from Ctrl-C and from signals to ours.
};

// A child process, killed when this goes. Not on reproc, which cannot set a process group. For one thread.
class Child {
 public:
  // Throws InputError.
  explicit Child(Launch launch);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // As a shell gives it, once the process has ended.
  std::optional<int> exitCode() const;
  void signal(int number) const;
  // Asks it to end, and waits no longer than this.
  void stop(Clock::duration grace) const;
  // Throws std::runtime_error, with the end of its log.
  void requireRunning() const;

 private:
  Launch launch_;
  pid_t pid_ = 0;
};

// Collects every child that has ended, adopted ones too.
void reapChildren();

// Replaces this process. Throws InputError.
[[noreturn]] void become(std::vector<std::string> command);

}  // namespace ownerguard
