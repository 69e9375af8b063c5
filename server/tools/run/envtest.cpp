#include "server/tools/run/envtest.h"

#include <unistd.h>

#include <algorithm>

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "server/http/relay.h"
#include "server/serve/process.h"
#include "server/tools/run/control_plane.h"
#include "server/tools/run/guard.h"
#include "server/tools/run/programs.h"

namespace ownerguard {
namespace {

using namespace std::chrono_literals;

// The last one counts, here as in the API server.
std::string flagIn(const std::vector<std::string>& arguments, const std::string& flag, std::string value) {
  for (std::size_t number = 0; number < arguments.size(); ++number) {
    if (arguments[number].starts_with(flag + '=')) {
      value = arguments[number].substr(flag.size() + 1);
    } else if (number > 0 && arguments[number - 1] == flag) {
      value = arguments[number];
    }
  }
  return value;
}

void runGuarded(const std::filesystem::path& directory, std::vector<std::string> command, const RunPlan& plan,
                Journal& journal) {
  const Address expected{flagIn(command, "--bind-address", "127.0.0.1"),
                         static_cast<int>(parseInteger(flagIn(command, "--secure-port", "")).value_or(6443))};
  const Address actual = freeAddress();
  Relay relay(expected, actual.port);

  const std::string theirTokens = flagIn(command, "--token-auth-file", "");
  std::string tokens = theirTokens.empty() ? "" : readFile(theirTokens).text;
  // Its certificate is the suite's own choice, and need not name this address.
  const ClusterAccess access{
      .server = {.address = actual}, .skipTlsVerify = true, .credentials = {addAdministrator("ownerguard", tokens)}};
  const std::string tokenFile = directory / (std::to_string(getpid()) + ".csv");
  writeFile(tokenFile, tokens);
  command.insert(command.end(), {"--bind-address=" + actual.host, "--secure-port=" + std::to_string(actual.port),
                                 "--token-auth-file=" + tokenFile});
  // envtest stops us by signalling our group, and the guard has questions for the API server after that.
  const Child apiServer({std::move(command)});
  StopSignals signals;
  const auto pause = [&] {
    apiServer.requireRunning();
    if (!signals.pause(20ms)) {
      throw std::runtime_error("envtest stopped kube-apiserver before it was ready");
    }
  };
  awaitAnswer(access, "/api/v1/namespaces/default", pause);
  guard(plan, access, journal, [&] { relay.open(); });
  apiServer.stop(3s);
}

}  // namespace

Variables envtestVariables(const std::filesystem::path& directory) {
  // A result from Go's cache would start nothing.
  return {{"TEST_ASSET_KUBE_APISERVER", directory / kEnvtestLink}, {"GOFLAGS", environment("GOFLAGS") + " -count=1"}};
}

int standInForApiServer(const std::filesystem::path& directory, std::vector<std::string> arguments) {
  const std::string chosen = RunPlan::load(directory).apiServer;
  const std::string real = chosen.empty() ? findProgram(kEnvtestLink) : chosen;
  arguments.front() = real;
  // envtest first asks which flags there are.
  if (!real.empty() && std::ranges::count(arguments, "--help") > 0) {
    become(arguments);
  }
  return keepJournal(directory, [&](const RunPlan& plan, Journal& journal) {
    arguments.front() = real.empty() ? requireProgram(kEnvtestLink) : real;
    runGuarded(directory, arguments, plan, journal);
  });
}

}  // namespace ownerguard
