#include "server/kube/exec_plugin.h"

#include <fmt/format.h>
#include <reproc++/reproc.hpp>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "base/environment.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "base/time.h"

namespace ownerguard {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kTimeLimit{30};
constexpr std::chrono::seconds kTimeLimitWithAPerson{300};
constexpr std::size_t kMaxOutputBytes = 1UL << 20U;

Json describeCluster(const Field& cluster, const std::string& ca) {
  Json described = Json::object();
  for (const char* const key : {"server", "tls-server-name", "proxy-url"}) {
    if (const std::string text = cluster[key].textOr(""); !text.empty()) {
      described[key] = text;
    }
  }
  for (const char* const key : {"insecure-skip-tls-verify", "disable-compression"}) {
    if (cluster[key].isTrue()) {
      described[key] = true;
    }
  }
  if (!ca.empty()) {
    described["certificate-authority-data"] = encodeBase64(ca);
  }
  described["config"] = nullptr;
  for (const Field& extension : cluster["extensions"].items()) {
    if (extension["name"].textOr("") == "client.authentication.k8s.io/exec") {
      described["config"] = jsonOf(toDocument(extension["extension"]).root());
    }
  }
  return described;
}

}  // namespace

ExecPlugin::ExecPlugin(const Field& exec, const Field& cluster, const std::string& ca)
    : location_(exec.location()),
      installHint_(exec["installHint"].textOr("")),
      interactive_(exec["interactiveMode"].textOr("") != "Never" && isatty(STDIN_FILENO) != 0) {
  const std::string command = exec.required("command").text();
  arguments_.push_back(command.find('/') == std::string::npos ? command : besideFile(exec.file(), command));
  for (const Field& argument : exec["args"].items()) {
    arguments_.push_back(argument.text());
  }
  // reproc can only append to the inherited variables, and of two with one name a program reads the first.
  environment_ = wholeEnvironment();
  for (const Field& variable : exec["env"].items()) {
    environment_[variable.required("name").text()] = variable["value"].textOr("");
  }
  Json request{{"apiVersion", exec.required("apiVersion").text()},
               {"kind", "ExecCredential"},
               {"spec", {{"interactive", interactive_}}}};
  if (exec["provideClusterInfo"].isTrue()) {
    request["spec"]["cluster"] = describeCluster(cluster, ca);
  }
  environment_["KUBERNETES_EXEC_INFO"] = textOf(request);
  setOpenFileLimit();
}

void ExecPlugin::fail(const std::string& cause) const {
  throw InputError(fmt::format("{}: the credential plugin {} {}", location_, inQuotes(arguments_.front()), cause));
}

std::string ExecPlugin::output(const std::stop_token& stop) const {
  reproc::options options;
  options.env.behavior = reproc::env::empty;
  options.env.extra = environment_;
  options.redirect.in.type = interactive_ ? reproc::redirect::parent : reproc::redirect::discard;
  // Through a pipe where it can be, so that a child that the plugin leaves behind does not keep our own open.
  options.redirect.err.type = interactive_ ? reproc::redirect::parent : reproc::redirect::pipe;
  options.stop = {{reproc::stop::terminate, 500ms}, {reproc::stop::kill, 500ms}, {}};
  reproc::process plugin;
  if (const std::error_code error = plugin.start(arguments_, options)) {
    fail("cannot be run: " + error.message() + (installHint_.empty() ? "" : '\n' + installHint_));
  }
  const std::chrono::seconds limit = interactive_ ? kTimeLimitWithAPerson : kTimeLimit;
  std::string text;
  for (const Instant deadline = Clock::now() + limit; Clock::now() < deadline && !stop.stop_requested();) {
    const int events = plugin.poll(reproc::event::out | reproc::event::err | reproc::event::exit, 100ms).first;
    std::array<char, 4096> buffer{};
    const auto read = [&](reproc::stream stream) {
      const auto [size, error] = plugin.read(stream, reinterpret_cast<std::uint8_t*>(buffer.data()), buffer.size());
      return std::string_view(buffer.data(), error ? 0 : size);
    };
    if ((events & reproc::event::out) != 0) {
      text += read(reproc::stream::out);
    } else if ((events & reproc::event::err) != 0) {
      std::cerr << read(reproc::stream::err);
    } else if ((events & reproc::event::exit) != 0) {
      if (plugin.wait(1s).first != 0) {
        fail("failed");
      }
      return text;
    }
    if (text.size() > kMaxOutputBytes) {
      fail("printed more than 1 MiB");
    }
  }
  fail(fmt::format("did not finish within {} s", limit.count()));
}

Credentials ExecPlugin::run(const std::stop_token& stop) const {
  const std::string text = output(stop);
  Document printed;
  try {
    printed = Document::parse(text);
  } catch (const InputError&) {
    fail("printed no JSON");
  }
  const Value status = printed.root()["status"];
  Credentials credentials{status["token"].string(), status["clientCertificateData"].string(),
                          status["clientKeyData"].string()};
  if (credentials.token.empty() && credentials.clientKey.empty()) {
    fail("printed neither a token nor a client certificate");
  }
  if (const auto expiry = parseTimestamp(status["expirationTimestamp"].text())) {
    const std::chrono::seconds left(*expiry - std::time(nullptr));
    credentials.expires =
        Clock::now() + std::clamp<std::chrono::seconds>(left, std::chrono::seconds(1), std::chrono::hours(24));
  }
  return credentials;
}

}  // namespace ownerguard
