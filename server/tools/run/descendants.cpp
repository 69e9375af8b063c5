#include "server/tools/run/descendants.h"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <thread>

#include "base/text.h"
#include "server/tools/run/child.h"

namespace ownerguard {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

std::vector<pid_t> livingDescendants() {
  std::multimap<pid_t, pid_t> children;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const auto pid = parseInteger(entry.path().filename().string());
    std::string line;
    if (pid && std::getline(std::ifstream(entry.path() / "stat"), line, '\0')) {
      // They follow the program's name, which may hold anything.
      char state = 0;
      pid_t parent = 0;
      if (std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent && state != 'Z') {
        children.emplace(parent, static_cast<pid_t>(*pid));
      }
    }
  }
  std::vector<pid_t> found{getpid()};
  for (std::size_t next = 0; next < found.size(); ++next) {
    while (const auto child = children.extract(found[next])) {
      found.push_back(child.mapped());
    }
  }
  return {found.begin() + 1, found.end()};
}

void noteEnvtestDirectories(pid_t pid, std::set<fs::path>& directories) {
  std::ifstream arguments(fs::path("/proc") / std::to_string(pid) / "cmdline");
  for (std::string argument; std::getline(arguments, argument, '\0');) {
    const fs::path path = argument.substr(argument.find('=') + 1);
    if ((argument.starts_with("--data-dir=/") || argument.starts_with("--cert-dir=/")) &&
        path.filename().string().starts_with("k8s_test_framework_")) {
      directories.insert(path);
    }
  }
}

}  // namespace

void endDescendants(const std::function<bool(pid_t)>& isChosen) {
  const Instant lastChance = Clock::now() + 10s;
  std::set<pid_t> asked;
  std::set<fs::path> directories;
  // One that is not ours to signal, as under sudo, is given up on.
  while (Clock::now() < lastChance + 2s) {
    std::vector<pid_t> left = livingDescendants();
    std::erase_if(left, std::not_fn(isChosen));
    if (left.empty()) {
      break;
    }
    for (const pid_t pid : left) {
      if (asked.insert(pid).second) {
        noteEnvtestDirectories(pid, directories);
        kill(pid, SIGTERM);
      } else if (Clock::now() > lastChance) {
        kill(pid, SIGKILL);
      }
    }
    std::this_thread::sleep_for(20ms);
  }
  reapChildren();
  for (const fs::path& directory : directories) {
    std::error_code ignored;
    fs::remove_all(directory, ignored);
  }
}

}  // namespace ownerguard
