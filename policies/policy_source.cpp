#include "policies/policy_source.h"

#include <algorithm>
#include <map>

#include "policies/packs/packs.h"

namespace ownerguard {
namespace {

class Files : public PolicySource {
 public:
  explicit Files(std::vector<Source> files) : files_(std::move(files)) {}
  const std::vector<Source>& texts() const override { return files_; }

  std::vector<Policy> load() const override {
    std::vector<Policy> policies;
    for (const Source& file : files_) {
      std::ranges::move(loadPolicies(file), std::back_inserter(policies));
    }
    return policies;
  }

 private:
  std::vector<Source> files_;
};

class Packs : public Files {
 public:
  Packs() : Files(packFiles()), policies_(Files::load()) {
    std::ranges::for_each(policies_, [](Policy& policy) { policy.isPack = true; });
  }
  std::vector<Policy> load() const override { return policies_; }

 private:
  std::vector<Policy> policies_;
};

}  // namespace

std::shared_ptr<const PolicySource> packSource() {
  static const auto kPacks = std::make_shared<const Packs>();
  return kPacks;
}

std::shared_ptr<const PolicySource> fileSource(std::vector<Source> files) {
  return std::make_shared<const Files>(std::move(files));
}

std::vector<Policy> combine(const PolicySources& sources) {
  std::vector<Policy> policies;
  for (const auto& source : sources) {
    std::map<std::string, std::string> locations;
    for (Policy& policy : source->load()) {
      if (const auto [first, added] = locations.emplace(policy.name, policy.location); !added) {
        throw InputError(
            fmt::format("{}: policy \"{}\" is already defined at {}", policy.location, policy.name, first->second));
      }
      const auto earlier = std::ranges::find(policies, policy.name, &Policy::name);
      (earlier == policies.end() ? policies.emplace_back() : *earlier) = std::move(policy);
    }
  }
  return policies;
}

}  // namespace ownerguard
