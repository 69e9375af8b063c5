// The command line. It is all here because CLI11's header is slow to compile; each command's work is in its own file.

#include <CLI/CLI.hpp>

#include <iostream>

#include "server/cli/commands.h"

namespace ownerguard {
namespace {

constexpr int kCouldNotRun = 2;

// An unset shell variable must not pass for "no such flag".
const CLI::Validator kNotEmpty([](const std::string& value) { return value.empty() ? "is empty" : ""; }, "");

template <typename Target>
CLI::Option* addOption(CLI::App& command, const char* name, Target& target, const char* type, const char* help) {
  return command.add_option(name, target, help)->type_name(type)->allow_extra_args(false)->check(kNotEmpty);
}

void addSettings(CLI::App& command, SettingsFlags& flags) {
  CLI::Option* const observe = command.add_flag("--observe", flags.observe, "Deny and patch nothing; warn instead");
  for (CLI::Option* const option : {
           addOption(command, "--config", flags.config, "FILE", "A settings file; flags win over it"),
           addOption(command, "--policies", flags.policies, "PATH", "A policy file, or a directory of them"),
           addOption(command, "--mode", flags.modes, "NAME=MODE", "Set a rule or policy to off, audit, warn or deny"),
           addOption(command, "--repair", flags.repairs, "NAME=on|off", "Switch a repair on or off"),
           addOption(command, "--restore-user", flags.restoreUsers, "USER",
                     "Strip this user's dead references in place of denying"),
           observe,
           command.add_flag("--strict", flags.strict, "Repair nothing, and deny what would be a warning")
               ->excludes(observe),
       }) {
    option->group("SETTINGS");
  }
}

CLI::App& addServe(CLI::App& app, ServeFlags& flags) {
  CLI::App& command = *app.add_subcommand("serve", "Run the admission webhook");
  addOption(command, "--listen", flags.listen, "HOST:PORT", "HTTPS: /mutate and /validate")->capture_default_str();
  addOption(command, "--metrics-listen", flags.metricsListen, "HOST:PORT", "HTTP: /healthz, /readyz and /metrics")
      ->capture_default_str();
  addOption(command, "--cert-dir", flags.certDir, "DIR", "Holds tls.crt, tls.key and ca.crt, which are made if absent")
      ->required();
  addOption(command, "--cert-host", flags.certHosts, "NAME",
            "Another DNS name or address for a certificate that is made");
  addOption(command, "--kubeconfig", flags.kubeconfig, "FILE", "The cluster to look owners up in; not needed in a pod");
  addOption(command, "--service-account-dir", flags.serviceAccountDir, "DIR",
            "Where a pod's service account is mounted")
      ->capture_default_str();
  return command;
}

CLI::App& addManifests(CLI::App& app, ManifestsFlags& flags) {
  CLI::App& command = *app.add_subcommand("manifests", "Print both webhook configurations, for kubectl apply -f -");
  addOption(command, "--url", flags.url, "URL", "Where the API server reaches a server outside the cluster");
  addOption(command, "--service", flags.service, "NS/NAME[:PORT]", "The Service of a server inside it");
  addOption(command, "--ca-file", flags.caFile, "FILE", "The CA of the server's certificate")->required();
  addOption(command, "--failure-policy", flags.failurePolicy, "",
            "What the API server does if the server is unreachable")
      ->check(CLI::IsMember({"Ignore", "Fail"}))
      ->capture_default_str();
  addOption(command, "--timeout", flags.timeoutSeconds, "SECONDS", "How long the API server waits")
      ->check(CLI::Range(1, 30))
      ->capture_default_str();
  return command;
}

int run(int argc, char** argv) {
  CLI::App app("Checks and repairs owner references, and refuses status written from a stale read.", "ownerguard");
  app.set_version_flag("--version", "ownerguard " OWNERGUARD_VERSION);
  app.require_subcommand(0, 1);
  SettingsFlags settings;
  ServeFlags serveFlags;
  ManifestsFlags manifestsFlags;
  CLI::App& serveCommand = addServe(app, serveFlags);
  CLI::App& manifestsCommand = addManifests(app, manifestsFlags);
  addSettings(serveCommand, settings);
  addSettings(manifestsCommand, settings);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kCouldNotRun;
  }
  if (serveCommand.parsed()) {
    return serve(serveFlags, settings);
  }
  if (manifestsCommand.parsed()) {
    return manifests(manifestsFlags, settings);
  }
  std::cerr << app.help();
  return kCouldNotRun;
}

}  // namespace
}  // namespace ownerguard

int main(int argc, char** argv) {
  try {
    return ownerguard::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ownerguard: " << error.what() << '\n';
    return ownerguard::kCouldNotRun;
  }
}
