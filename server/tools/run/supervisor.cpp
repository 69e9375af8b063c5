#include "server/tools/run/supervisor.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

namespace ownerguard {
namespace {

using namespace std::chrono_literals;

// Sent along with a signal that the terminal has given the command too.
constexpr int kFromTerminal = 1;

sigset_t blockSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    // One that is ignored, as under nohup, stays so.
    if (struct sigaction action{}; sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
      sigaddset(&signals, number);
    }
  }
  std::signal(SIGCHLD, SIG_DFL);
  sigaddset(&signals, SIGCHLD);
  sigset_t blocked = signals;
  // Neither a closed pipe nor writing to a terminal from the background may stop the clean-up.
  sigaddset(&blocked, SIGPIPE);
  sigaddset(&blocked, SIGTTOU);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  return signals;
}

int passSignalsOn(const sigset_t& signals, pid_t supervisor) {
  int status = 0;
  while (waitpid(supervisor, &status, WNOHANG) == 0) {
    if (siginfo_t info{}; sigwaitinfo(&signals, &info) > 0 && info.si_signo != SIGCHLD) {
      const bool isKey = info.si_code == SI_KERNEL && info.si_signo != SIGHUP;
      sigqueue(supervisor, info.si_signo, {.sival_int = isKey ? kFromTerminal : 0});
    }
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

int Supervisor::run(const std::function<int(Supervisor&)>& work) {
  const sigset_t signals = blockSignals();
  Supervisor supervisor(signals, getpid(), getpgrp());
  const pid_t pid = fork();
  if (pid < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  }
  if (pid > 0) {
    return passSignalsOn(signals, pid);
  }
  setpgid(0, 0);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  return work(supervisor);
}

siginfo_t Supervisor::await(std::chrono::milliseconds longest) const {
  siginfo_t info{};
  const timespec wait{.tv_sec = 0, .tv_nsec = std::chrono::nanoseconds(longest).count()};
  sigtimedwait(&signals_, &info, &wait);
  if (getppid() != front_) {
    throw Interrupted(SIGKILL);
  }
  return info;
}

void Supervisor::pause() {
  if (const int number = await(20ms).si_signo; number != 0 && number != SIGCHLD) {
    throw Interrupted(number);
  }
}

int Supervisor::attend(Launch launch) {
  launch.group = group_;
  const Child& command = command_.emplace(std::move(launch));
  for (;;) {
    if (const auto code = command.exitCode()) {
      return *code;
    }
    const siginfo_t info = await(100ms);
    const bool hasIt = info.si_code == SI_QUEUE && info.si_value.sival_int == kFromTerminal;
    if (info.si_signo != 0 && info.si_signo != SIGCHLD && !hasIt) {
      command.signal(info.si_signo);
    }
  }
}

}  // namespace ownerguard
