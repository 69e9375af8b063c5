#include "server/kube/exec_plugin.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "policies/model/text.h"
#include "policies/model/timestamp.h"
#include "server/files/read_file.h"

namespace ownerguard {
namespace {

std::vector<char*> pointersTo(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// Returns an errno.
int spawn(pid_t& child, std::vector<std::string> arguments, std::vector<std::string> environment, int output,
          bool keepInput) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  if (!keepInput) {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  // The server blocks the signals that stop it, and a child would inherit that.
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawnp(&child, arguments.front().c_str(), &actions, &attributes, pointersTo(arguments).data(),
                                 pointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

ExecPlugin::ExecPlugin(const Field& exec, const std::string& clusterInfo)
    : location_(exec.location()),
      installHint_(exec["installHint"].textOr("")),
      interactive_(exec["interactiveMode"].textOr("") != "Never" && isatty(STDIN_FILENO) != 0) {
  const std::string command = exec.required("command").text();
  arguments_.push_back(command.find('/') == std::string::npos ? command : besideFile(exec.file(), command));
  for (const Field& argument : exec["args"].items()) {
    arguments_.push_back(argument.text());
  }
  const bool wantsCluster = exec["provideClusterInfo"].isSet() && exec["provideClusterInfo"].boolean();
  environment_.push_back(
      fmt::format(R"(KUBERNETES_EXEC_INFO={{"apiVersion":{},"kind":"ExecCredential","spec":{{"interactive":{}{}}}}})",
                  jsonString(exec.required("apiVersion").text()), interactive_,
                  wantsCluster ? R"(,"cluster":)" + clusterInfo : ""));
  for (const Field& variable : exec["env"].items()) {
    environment_.push_back(variable.required("name").text() + '=' + variable["value"].textOr(""));
  }
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view variable = *inherited;
    const auto overrides = [&](const std::string& own) {
      return own.starts_with(variable.substr(0, variable.find('=') + 1));
    };
    if (std::ranges::none_of(environment_, overrides)) {
      environment_.emplace_back(variable);
    }
  }
}

void ExecPlugin::fail(const std::string& cause) const {
  throw InputError(fmt::format("{}: the credential plugin {} {}", location_, inQuotes(arguments_.front()), cause));
}

std::string ExecPlugin::output() const {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    fail("cannot be run: " + std::generic_category().message(errno));
  }
  pid_t child = 0;
  const int error = spawn(child, arguments_, environment_, ends[1], interactive_);
  close(ends[1]);
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), size);
  }
  close(ends[0]);
  if (error != 0) {
    fail("cannot be run: " + std::generic_category().message(error) +
         (installHint_.empty() ? "" : '\n' + installHint_));
  }
  if (int status = 0; waitpid(child, &status, 0) != child || status != 0) {
    fail("failed");
  }
  return text;
}

ExecPlugin::Credentials ExecPlugin::run() const {
  const std::string text = output();
  Document printed;
  try {
    printed = Document::parse(text);
  } catch (const InputError&) {
    fail("printed no JSON");
  }
  const Value status = printed.root()["status"];
  Credentials credentials{
      {status["token"].string()}, status["clientCertificateData"].string(), status["clientKeyData"].string()};
  if (credentials.token.text.empty() && credentials.clientKey.empty()) {
    fail("printed neither a token nor a client certificate");
  }
  if (const auto expiry = parseTimestamp(status["expirationTimestamp"].text())) {
    const std::chrono::seconds left(*expiry - std::time(nullptr));
    credentials.token.expires =
        Clock::now() + std::clamp<std::chrono::seconds>(left, std::chrono::seconds(1), std::chrono::hours(24));
  }
  return credentials;
}

}  // namespace ownerguard
