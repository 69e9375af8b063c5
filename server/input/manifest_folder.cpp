#include "server/input/manifest_folder.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/files.h"
#include "base/text.h"
#include "policies/model/write.h"

namespace ownerguard {
namespace {

namespace fs = std::filesystem;

bool mentions(const std::string& file, std::string_view word) {
  TextStream text(file);
  std::string piece = text.read();
  while (!piece.empty() && piece.find(word) == std::string::npos) {
    piece = text.read();
  }
  return !piece.empty();
}

// One with a key missing is a broken manifest. With neither metadata nor a spec, a kind that is not Kubernetes' own is
// some tool's configuration.
bool isMeantAsObject(const YamlPart& part) {
  const Field document = Field::of(part, "");
  if (!document.isMap()) {
    return false;
  }
  const auto has = [&](const char* key) { return document[key].isSet() ? 1 : 0; };
  const OwnerReference self{document["apiVersion"].node().text, document["kind"].node().text};
  const bool isToolsOwn = self.group() == "kustomize.config.k8s.io" ||
                          (has("metadata") + has("spec") + has("items") == 0 &&
                           (!matchesAny(builtInGroups(), self.group()) || self.kind == "Config"));
  return !isToolsOwn && has("apiVersion") + has("kind") + has("metadata") + has("spec") + has("items") >= 2;
}

// For a file that cannot be read as manifests.
bool isMeantAsManifests(const std::string& file) {
  bool isMeant = false;
  TextStream text(file);
  try {
    streamYaml(
        file, [&] { return isMeant ? "" : text.read(); },
        [&](const YamlPart& part) { isMeant = isMeant || isMeantAsObject(part); });
  } catch (const InputError&) {
    return isMeant || mentions(file, "apiVersion");
  }
  return isMeant;
}

// Whether it is among the templates or the values of a chart.
bool isInChart(const fs::path& file) {
  for (fs::path inner = fs::absolute(file); inner.has_relative_path(); inner = inner.parent_path()) {
    const std::string name = inner.filename().string();
    if ((name == "templates" || name.starts_with("values")) && fs::exists(inner.parent_path() / "Chart.yaml")) {
      return true;
    }
  }
  return false;
}

// For a file that cannot be read: whether it is a template outside a chart, such as one of Ansible's.
bool isTemplate(const std::string& file, const std::string& root) {
  const fs::path folder = fs::path(file).lexically_relative(root).parent_path();
  return std::ranges::find(folder, "templates") != folder.end() && (mentions(file, "{{") || mentions(file, "{%"));
}

}  // namespace

bool readManifests(const std::string& path, const ManifestVisitor& visit, std::vector<Unchecked>& skipped) {
  bool hasDocuments = false;
  std::vector<std::string> others;
  std::set<std::string> renderers;
  for (const std::string& file : filesIn(path)) {
    const std::string name = fs::path(file).filename().string();
    const bool isKustomization = name == "kustomization.yaml" || name == "kustomization.yml";
    const bool isOfChart = name == "Chart.yaml" ||
                           (file != path && isInChart(file) && (name.starts_with("values") || mentions(file, "{{")));
    if (file != path && (isKustomization || isOfChart)) {
      renderers.insert(isKustomization ? "`kubectl kustomize`" : "`helm template`");
      others.push_back(file);
      continue;
    }
    bool hasObjects = false;
    const auto note = [&](const Manifest& manifest) {
      hasObjects = true;
      visit(manifest);
    };
    try {
      hasDocuments = readManifestFile(file, note) || hasDocuments;
    } catch (const InputError&) {
      if (isTemplate(file, path)) {
        renderers.insert("the tool that fills its templates");
      } else if (file == path || hasObjects || isMeantAsManifests(file)) {
        throw;
      }
      others.push_back(file);
    }
  }
  if (!others.empty()) {
    skipped.push_back({counted(others.size(), "file") + " in " + path, "skipped as no manifests: " + firstFew(others)});
  }
  if (!renderers.empty()) {
    skipped.push_back(
        {"what " + path + " renders to", "it needs rendering first, so pipe in the output of " +
                                             join(std::vector(renderers.begin(), renderers.end()), " or ")});
  }
  return hasDocuments;
}

}  // namespace ownerguard
