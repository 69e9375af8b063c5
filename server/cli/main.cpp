// The command line. It is all here because CLI11's header is slow to compile; each command's work is in its own file.

#include <CLI/CLI.hpp>

#include <iostream>

#include "base/text.h"
#include "certs/system.h"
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

void addCluster(CLI::App& command, ClusterFlags& flags) {
  addOption(command, "--kubeconfig", flags.kubeconfig, "FILE", "The cluster's kubeconfig");
  addOption(command, "--context", flags.context, "NAME", "The kubeconfig's context to use");
  addOption(command, "--service-account-dir", flags.serviceAccountDir, "DIR",
            "Where a pod's service account is mounted")
      ->capture_default_str();
}

void addDumps(CLI::App& command, std::vector<std::string>& dumps) {
  addOption(command, "-f,--filename", dumps, "DUMP",
            "Read `kubectl get -o yaml|json` output, or - for standard input, and no cluster")
      ->excludes("--kubeconfig")
      ->excludes("--context");
}

void addOutput(CLI::App& command, std::string& output, const std::vector<std::string>& formats) {
  addOption(command, "-o,--output", output, "FORMAT", "How to print the result")
      ->check(CLI::IsMember(formats))
      ->capture_default_str();
}

std::vector<CLI::Option*> addEndpoint(CLI::App& command, EndpointFlags& flags) {
  return {addOption(command, "--url", flags.url, "URL", "Where the API server reaches a server outside the cluster"),
          addOption(command, "--service", flags.service, "NS/NAME[:PORT]", "The Service of a server inside it"),
          addOption(command, "--failure-policy", flags.failurePolicy, "POLICY",
                    "What the API server does if the server is unreachable")
              ->check(CLI::IsMember({"Ignore", "Fail"}))
              ->capture_default_str(),
          addOption(command, "--timeout", flags.timeoutSeconds, "SECONDS", "How long the API server waits")
              ->check(CLI::Range(1, 30))
              ->capture_default_str()};
}

void addOwnAccess(CLI::App& command, ClusterFlags& cluster) {
  addCluster(command, cluster);
  addOption(command, "-n,--namespace", cluster.ns, "NS", "Where ownerguard is installed (default: the pod's)");
}

void addInstallation(CLI::App& command, ServeFlags& flags) {
  CLI::Option* const configurations =
      addOption(command, "--configurations", flags.configurations, "NAME",
                "Fill in the two webhook configurations of this name, and keep them in step")
          ->excludes("--register")
          ->group("INSTALLED");
  std::vector<CLI::Option*> options = addEndpoint(command, flags.endpoint);
  options.insert(
      options.end(),
      {
          addOption(command, "--revision", flags.revision, "TEXT",
                    "Write webhooks only while their ownerguard.dev/revision annotation is this"),
          addOption(command, "--cert-secret", flags.certSecret, "NAME",
                    "Share and renew certificates through this Secret")
              ->excludes("--cert-dir"),
          addOption(command, "--cert-lifetime", flags.certLifetime, "DURATION", "Of those certificates")
              ->needs("--cert-secret"),
          addOption(command, "--ca-overlap", flags.caOverlap, "DURATION",
                    "How long a CA is trusted before and after its use"),
          addOption(command, "--sync-interval", flags.syncInterval, "DURATION", "How often to read them all"),
      });
  for (CLI::Option* const option : options) {
    option->needs(configurations)->group("INSTALLED")->capture_default_str();
  }
}

CLI::App& addServe(CLI::App& app, ServeFlags& flags) {
  CLI::App& command = *app.add_subcommand("serve", "Run the admission webhook");
  addOption(command, "--listen", flags.listen, "HOST:PORT", "HTTPS: /mutate and /validate (default :8443)");
  addOption(command, "--metrics-listen", flags.metricsListen, "HOST:PORT",
            "HTTP: /healthz, /readyz and /metrics (default :8080)");
  addOption(command, "--cert-dir", flags.certDir, "DIR", "Holds tls.crt, tls.key and ca.crt, which are made if absent");
  addOption(command, "--cert-host", flags.certHosts, "NAME",
            "Another DNS name or address for a certificate that is made");
  addOption(command, "--client-ca", flags.clientCa, "FILE", "Require a client certificate from this CA");
  addOwnAccess(command, flags.cluster);
  addOption(command, "--drain", flags.drain, "DURATION",
            "How long to go on answering after SIGTERM (default 5s in a pod, else 0s)");
  command.add_flag("--register", flags.selfRegister,
                   "Register with a local test control plane, failing closed, until stopped");
  addOption(command, "--report", flags.report, "FILE",
            "When stopped, write the findings here and exit 1 if there were any");
  addInstallation(command, flags);
  return command;
}

CLI::App& addSelfCheck(CLI::App& app, SelfCheckFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("self-check", "Prove with a dry run that the API server calls an installed ownerguard");
  addOwnAccess(command, flags.cluster);
  addOption(command, "--wait", flags.wait, "DURATION", "How long to keep trying")->capture_default_str();
  return command;
}

CLI::App& addGenerate(CLI::App& certs, CertsFlags& flags) {
  CLI::App& command = *certs.add_subcommand("generate", "Make tls.crt, tls.key and ca.crt; never overwrite one");
  command.add_option("DIR,--cert-dir", flags.path, "Where to put them")->required()->check(kNotEmpty);
  addOption(command, "--cert-host", flags.hosts, "NAME", "A DNS name or address, besides loopback");
  addOption(command, "--cert-lifetime", flags.lifetime, "DURATION", "How long they are valid")->capture_default_str();
  addOutput(command, flags.output, {"text", "json"});
  return command;
}

CLI::App& addInspect(CLI::App& certs, CertsFlags& flags) {
  CLI::App& command =
      *certs.add_subcommand("inspect", "Describe certificates, and exit 1 if they are not fit to serve");
  command.add_option("PATH,--cert-dir", flags.path, "A directory, a Secret's manifest, or - for one on standard input")
      ->required()
      ->check(kNotEmpty);
  addOption(command, "--cert-host", flags.hosts, "NAME", "A DNS name or address that they must be valid for");
  addOutput(command, flags.output, {"text", "json"});
  return command;
}

CLI::App& addCheck(CLI::App& app, CheckFlags& flags) {
  CLI::App& command = *app.add_subcommand("check", "Judge manifests or recorded AdmissionReviews as the webhook would");
  command.add_option("FILE,-f,--filename", flags.files, "Files, directories, or - for standard input")
      ->required()
      ->check(kNotEmpty);
  addOption(command, "--inventory", flags.inventory, "PATH", "All the other objects that exist");
  CLI::Option* const old =
      addOption(command, "--old", flags.old, "FILE", "The stored objects, which makes the writes updates");
  addOption(command, "--base", flags.base, "PATH", "The manifests before a change; what is only there is deleted")
      ->excludes(old);
  addOption(command, "--subresource", flags.subresource, "NAME", "Write through this subresource")
      ->check(CLI::IsMember({"status"}))
      ->needs(old);
  addOption(command, "--user", flags.user, "NAME", "Who writes");
  addOption(command, "--group", flags.groups, "NAME", "A group of theirs");
  addOption(command, "-n,--namespace", flags.cluster.ns, "NS", "For objects that name none");
  addCluster(command, flags.cluster);
  command.add_flag("--live", flags.live, "Look owners up in kubectl's current cluster");
  addOutput(command, flags.output, {"text", "json", "markdown", "sarif"});
  return command;
}

CLI::App& addTest(CLI::App& app, TestFlags& flags) {
  CLI::App& command = *app.add_subcommand("test", "Run the Test cases in a directory against the policies beside them");
  command.add_option("DIR", flags.paths, "Directories or files")->required()->check(kNotEmpty);
  addOption(command, "--junit", flags.junit, "FILE", "Also write the results as JUnit XML");
  return command;
}

CLI::App& addRun(CLI::App& app, RunFlags& flags) {
  CLI::App& command = *app.add_subcommand("run", "Run an operator's tests under guard, and report their faults");
  command.usage("Usage: ownerguard run [OPTIONS] -- COMMAND...");
  command.footer("With neither --envtest nor --start, it attaches to the loopback control plane in KUBECONFIG.");
  command.add_flag("--envtest", flags.envtest, "Guard each control plane that the command's envtest suites start");
  command.add_flag("--start", flags.start, "Start a control plane, and give the command its KUBECONFIG")
      ->excludes("--envtest");
  command.add_flag("--inject-conflicts{*}", flags.injected, "Answer each object's first status write with a 409")
      ->option_text("[=KIND,...]")
      ->delimiter(',')
      ->check(kNotEmpty);
  addOption(command, "--report", flags.report, "FILE", "Also write the report as JSON");
  addOption(command, "--junit", flags.junit, "FILE", "Also write it as JUnit XML");
  return command;
}

CLI::App& addAudit(CLI::App& app, AuditFlags& flags) {
  CLI::App& command = *app.add_subcommand("audit", "Find the faults that a cluster already holds");
  addCluster(command, flags.cluster);
  addDumps(command, flags.dumps);
  addOption(command, "-n,--namespace", flags.cluster.ns, "NS", "Only this namespace");
  command.add_flag("-A,--all-namespaces", "The whole cluster (the default)")->excludes("--namespace");
  CLI::Option* const fix = command.add_flag("--fix", flags.fix, "Print a plan for what can safely be mended");
  command.add_flag("--yes", flags.yes, "Apply that plan")->needs(fix)->excludes("--filename");
  command
      .add_flag("--remove-last-dead-owner", flags.removeLastDeadOwner,
                "Also plan to keep objects whose owners are all gone")
      ->needs(fix);
  command.add_flag("--publish", flags.publish, "Store the findings as PolicyReports, and exit 0 whatever they are")
      ->excludes("--filename");
  addOutput(command, flags.output, {"text", "json", "markdown", "sarif", "policyreport"});
  return command;
}

CLI::App& addImpact(CLI::App& app, ImpactFlags& flags) {
  CLI::App& command = *app.add_subcommand("impact", "Show what deleting an object would take with it");
  command.add_option("OBJECT", flags.target, "KIND/NAME, such as sts/db")->required();
  addOption(command, "-n,--namespace", flags.cluster.ns, "NS", "The object's namespace");
  addCluster(command, flags.cluster);
  addDumps(command, flags.dumps);
  addOption(command, "--cascade", flags.cascade, "MODE",
            "As for kubectl delete; default is for a client that names none")
      ->check(CLI::IsMember({"background", "foreground", "orphan", "default"}))
      ->capture_default_str();
  addOutput(command, flags.output, {"tree", "json", "dot"});
  return command;
}

CLI::App& addExposure(CLI::App& app, ExposureFlags& flags) {
  CLI::App& command = *app.add_subcommand("exposure", "Show which deletes would destroy an object, or each volume");
  CLI::Option* const object =
      command.add_option("OBJECT", flags.target, "KIND/NAME (default: every bound claim)")->check(kNotEmpty);
  addOption(command, "-n,--namespace", flags.cluster.ns, "NS", "The object's namespace, or the only one to look in");
  addCluster(command, flags.cluster);
  addDumps(command, flags.dumps);
  command.add_flag("--held", flags.onlyHeld, "Only what the backstop is holding, and exit 1 if there is any")
      ->excludes(object);
  addOutput(command, flags.output, {"text", "json"});
  return command;
}

CLI::App& addLearn(CLI::App& app, LearnFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("learn", "Print policies for the operators of a healthy cluster that have no pack");
  addCluster(command, flags.cluster);
  addDumps(command, flags.dumps);
  addOption(command, "-n,--namespace", flags.cluster.ns, "NS", "Only this namespace");
  return command;
}

CLI::App& addRelink(CLI::App& app, RelinkFlags& flags) {
  CLI::App& command = *app.add_subcommand("relink", "Give restored objects the owners that they had in a backup");
  addOption(command, "--from", flags.backup, "BACKUP", "A dump, or an unpacked Velero backup")->required();
  addCluster(command, flags.cluster);
  addDumps(command, flags.dumps);
  addOption(command, "-n,--namespace", flags.cluster.ns, "NS", "Only this namespace");
  command.add_flag("--yes", flags.yes, "Apply the plan")->excludes("--filename");
  addOutput(command, flags.output, {"text", "json"});
  return command;
}

CLI::App& addTrash(CLI::App& app, TrashFlags& flags) {
  CLI::App& command = *app.add_subcommand("trash", "List the volumes of deleted claims, restore them, or purge them");
  addCluster(command, flags.cluster);
  addOption(command, "-n,--namespace", flags.cluster.ns, "NS", "Only this namespace");
  addOutput(command, flags.output, {"text", "json"});
  return *command.require_subcommand(0, 1);
}

CLI::App& addTrashChoice(CLI::App& command, TrashFlags& flags) {
  command.add_option("CLAIM", flags.names, "A deleted claim's name, or pv/VOLUME")->check(kNotEmpty);
  command.add_flag("--all", flags.all, "All of the namespace's");
  addOption(command, "-n,--namespace", flags.cluster.ns, "NS", "The claims' namespace");
  addCluster(command, flags.cluster);
  command.add_flag("--yes", flags.yes, "Do not ask first");
  return command;
}

CLI::App& addRestore(CLI::App& trash, TrashFlags& flags) {
  CLI::App& command = addTrashChoice(*trash.add_subcommand("restore", "Make a claim again, on its old disk"), flags);
  addOption(command, "--to", flags.to, "[NS/]NAME", "Under another name");
  command.add_flag("--replace", flags.replace, "Delete a claim that has the name now, and the Pods that mount it");
  return command;
}

CLI::App& addExplain(CLI::App& app, ExplainFlags& flags) {
  CLI::App& command = *app.add_subcommand("explain", "List the rules and policies, or describe one");
  command.add_option("RULE", flags.name, "A rule's or policy's name");
  addCluster(command, flags.cluster);
  command.add_flag("--live", flags.live, "Also know the policies in kubectl's current cluster");
  return command;
}

CLI::App& addSummary(CLI::App& app, SummaryFlags& flags) {
  CLI::App& command = *app.add_subcommand("summary", "Read the server's log, and say what enforcing would break");
  command.add_option("FILE", flags.files, "Logs; by default standard input")->check(kNotEmpty);
  addOutput(command, flags.output, {"text", "json"});
  return command;
}

CLI::App& addManifests(CLI::App& app, ManifestsFlags& flags) {
  CLI::App& command = *app.add_subcommand(
      "manifests", "Print the webhook configurations and admission policies, for kubectl apply -f -");
  addEndpoint(command, flags.endpoint);
  addOption(command, "--ca-file", flags.caFile, "FILE", "The CA of the server's certificate; required");
  command.add_flag("--crds", flags.crds, "Print only the CRDs of policies and exceptions")
      ->excludes("--ca-file")
      ->excludes("--url")
      ->excludes("--service");
  return command;
}

int run(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  if (const auto code = serveRun(arguments)) {
    return *code;
  }
  RunFlags runFlags;
  // CLI11 would take the command's own arguments apart, such as one in brackets.
  if (const auto dashes = std::ranges::find(arguments, "--"); dashes != arguments.end() && arguments.at(1) == "run") {
    runFlags.command.assign(dashes + 1, arguments.end());
    argc = static_cast<int>(dashes - arguments.begin());
  }
  const bool isPlugin = argc > 0 && std::string_view(argv[0]).ends_with("kubectl-ownerguard");
  CLI::App app("Protects data from deletes, checks and repairs owner references, and refuses stale status.",
               isPlugin ? "kubectl ownerguard" : "ownerguard");
  app.set_version_flag("--version", "ownerguard " OWNERGUARD_VERSION);
  app.require_subcommand(0, 1);
  SettingsFlags settings;
  ServeFlags serveFlags;
  ManifestsFlags manifestsFlags;
  CheckFlags checkFlags;
  TestFlags testFlags;
  AuditFlags auditFlags;
  ImpactFlags impactFlags;
  ExposureFlags exposureFlags;
  LearnFlags learnFlags;
  RelinkFlags relinkFlags;
  SelfCheckFlags selfCheckFlags;
  CertsFlags certsFlags;
  ExplainFlags explainFlags;
  SummaryFlags summaryFlags;
  TrashFlags trashFlags;
  std::vector<std::pair<CLI::App*, std::function<int()>>> commands{
      {&addServe(app, serveFlags), [&] { return serve(serveFlags, settings); }},
      {&addManifests(app, manifestsFlags), [&] { return manifests(manifestsFlags, settings); }},
      {&addCheck(app, checkFlags), [&] { return check(checkFlags, settings); }},
      {&addTest(app, testFlags), [&] { return runTests(testFlags, settings); }},
      {&addAudit(app, auditFlags), [&] { return audit(auditFlags, settings); }},
      {&addRun(app, runFlags), [&] { return runCommand(runFlags, settings); }},
      {&addImpact(app, impactFlags), [&] { return impact(impactFlags, settings); }},
      {&addExposure(app, exposureFlags), [&] { return exposure(exposureFlags, settings); }},
      {&addRelink(app, relinkFlags), [&] { return relink(relinkFlags, settings); }},
      {&addExplain(app, explainFlags), [&] { return explain(explainFlags, settings); }},
  };
  for (const auto& [command, action] : commands) {
    addSettings(*command, settings);
  }
  CLI::App& certs = *app.add_subcommand("certs", "Generate or inspect serving certificates")->require_subcommand(1);
  CLI::App& trash = addTrash(app, trashFlags);
  commands.insert(commands.end(),
                  {
                      {&addRestore(trash, trashFlags), [&] { return restoreFromTrash(trashFlags); }},
                      {&addTrashChoice(*trash.add_subcommand("purge", "Have a disk erased now"), trashFlags),
                       [&] { return purgeTrash(trashFlags); }},
                      {&trash, [&] { return showTrash(trashFlags); }},
                      {&addLearn(app, learnFlags), [&] { return learn(learnFlags); }},
                      {&addSummary(app, summaryFlags), [&] { return summary(summaryFlags); }},
                      {&addSelfCheck(app, selfCheckFlags), [&] { return selfCheck(selfCheckFlags); }},
                      {&addGenerate(certs, certsFlags), [&] { return generateCertificates(certsFlags); }},
                      {&addInspect(certs, certsFlags), [&] { return inspectCertificates(certsFlags); }},
                  });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kCouldNotRun;
  }
  for (const auto& [command, action] : commands) {
    if (command->parsed()) {
      const int code = action();
      if (!std::cout.flush()) {
        throw std::runtime_error("cannot write to standard output");
      }
      return code;
    }
  }
  std::cerr << app.help();
  return kCouldNotRun;
}

}  // namespace
}  // namespace ownerguard

int main(int argc, char** argv) {
  try {
    ownerguard::certs::ignoreForeignConfiguration();
    return ownerguard::run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::cerr << "ownerguard: out of memory\n";
    return ownerguard::kCouldNotRun;
  } catch (const std::exception& error) {
    std::cerr << "ownerguard: " << ownerguard::withControlsEscaped(error.what()) << '\n';
    return ownerguard::kCouldNotRun;
  }
}
