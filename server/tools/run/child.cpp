#include "server/tools/run/child.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <system_error>
#include <thread>

#include "base/environment.h"
#include "base/files.h"
#include "base/input_error.h"
#include "base/text.h"

namespace ownerguard {
namespace {

// Of the processes that a Child stands for.
std::map<pid_t, std::optional<int>>& exitCodes() {
  static std::map<pid_t, std::optional<int>> codes;
  return codes;
}

std::vector<char*> pointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

[[noreturn]] void failToRun(const std::string& program, int error) {
  throw InputError("cannot run " + printable(program, 4096) + ": " + std::generic_category().message(error));
}

}  // namespace

Child::Child(Launch launch) : launch_(std::move(launch)) {
  launch_.variables.merge(wholeEnvironment());
  std::vector<std::string> variables;
  for (const auto& [name, value] : launch_.variables) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (!launch_.log.empty()) {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, launch_.log.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setpgroup(&attributes, launch_.group);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&pid_, launch_.command.front().c_str(), &files, &attributes,
                                 pointersTo(launch_.command).data(), pointersTo(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    failToRun(launch_.command.front(), error);
  }
  exitCodes()[pid_].reset();
}

Child::~Child() {
  if (!exitCode()) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  exitCodes().erase(pid_);
}

std::optional<int> Child::exitCode() const {
  reapChildren();
  return exitCodes()[pid_];
}

void Child::signal(int number) const {
  // Once it is collected, its number may be another process's.
  if (!exitCode()) {
    kill(pid_, number);
  }
}

void Child::stop(Clock::duration grace) const {
  signal(SIGTERM);
  for (const Instant deadline = Clock::now() + grace; !exitCode() && Clock::now() < deadline;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void Child::requireRunning() const {
  constexpr std::size_t kShownBytes = 2000;
  if (const auto code = exitCode()) {
    const std::string log = launch_.log.empty() ? "" : readFile(launch_.log).text;
    throw std::runtime_error(fmt::format(
        "{} ended with exit code {}{}{}", std::filesystem::path(launch_.command.front()).filename().string(), *code,
        log.empty() ? "" : ":\n", log.substr(log.size() - std::min(log.size(), kShownBytes))));
  }
}

void reapChildren() {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (const auto found = exitCodes().find(pid); found != exitCodes().end() && !found->second) {
      found->second = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
  }
}

void become(std::vector<std::string> command) {
  execv(command.front().c_str(), pointersTo(command).data());
  failToRun(command.front(), errno);
}

}  // namespace ownerguard
