#include "server/tools/run/run.h"

#include <cstdlib>
#include <system_error>

#include "server/tools/run/control_plane.h"
#include "server/tools/run/descendants.h"
#include "server/tools/run/envtest.h"
#include "server/tools/run/guard.h"
#include "server/tools/run/programs.h"

namespace ownerguard {
namespace {

namespace fs = std::filesystem;

// Only its owner can enter it: it holds the control plane's keys.
class Directory {
 public:
  Directory() : path_(fs::absolute(fs::temp_directory_path() / "ownerguard-XXXXXX")) {
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), path_);
    }
  }
  Directory(const Directory&) = delete;
  Directory& operator=(const Directory&) = delete;
  ~Directory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path path() const { return path_; }

 private:
  std::string path_;
};

class Run {
 public:
  Run(Supervisor& supervisor, const RunPlan& plan) : supervisor_(supervisor) {
    plan.save(directory_);
    for (const char* const link : {kGuardLink, kEnvtestLink}) {
      fs::create_symlink(fs::read_symlink("/proc/self/exe"), directory_ / link);
    }
  }

  int attend(Stage stage, std::vector<std::string> command) {
    Variables variables = stage == Stage::envtest ? envtestVariables(directory_) : Variables();
    if (stage == Stage::started) {
      variables["KUBECONFIG"] = plane_.emplace(directory_, [this] { supervisor_.pause(); }).kubeconfig();
    }
    if (stage != Stage::envtest) {
      startGuard(variables);
    }
    return supervisor_.attend({std::move(command), variables});
  }

  // Guards go first, as they need their API servers to the end.
  Journal finish() {
    endDescendants([&](pid_t pid) { return fs::exists(Journal::pathOf(directory_, pid)); });
    Journal journal = Journal::loadAll(directory_);
    try {
      if (plane_) {
        plane_->requireRunning();
      }
    } catch (const std::runtime_error& error) {
      journal.errors.insert(error.what());
    }
    plane_.reset();
    endDescendants([](pid_t) { return true; });
    return journal;
  }

 private:
  void startGuard(const Variables& variables) {
    const Child& guard = guard_.emplace(Launch{{directory_ / kGuardLink}, variables, directory_ / "guard.log"});
    while (!fs::exists(directory_ / kInForceFile)) {
      if (guard.exitCode()) {
        if (const Journal journal = Journal::loadAll(directory_); !journal.errors.empty()) {
          throw std::runtime_error(*journal.errors.begin());
        }
        guard.requireRunning();
      }
      supervisor_.pause();
    }
  }

  Supervisor& supervisor_;
  const Directory owned_;
  const fs::path directory_ = owned_.path();
  std::optional<ControlPlane> plane_;
  std::optional<Child> guard_;
};

}  // namespace

RunResult runUnderGuard(Supervisor& supervisor, Stage stage, const RunPlan& plan, std::vector<std::string> command) {
  Run run(supervisor, plan);
  RunResult result;
  try {
    result.commandCode = run.attend(stage, std::move(command));
  } catch (const std::exception&) {
    run.finish();
    throw;
  }
  result.journal = run.finish();
  if (stage == Stage::envtest && result.journal.controlPlanes == 0) {
    try {
      requireProgram("etcd");
    } catch (const InputError& error) {
      result.journal.errors.insert(error.what());
    }
  }
  return result;
}

}  // namespace ownerguard
