#include "policies/load/policy_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "policies/packs/packs.h"

namespace ownerguard {
namespace {

class Files : public PolicySource {
 public:
  explicit Files(std::vector<Source> files) : files_(std::move(files)) {}
  const std::vector<Source>& texts() const override { return files_; }

  PolicySet load() const override {
    PolicySet all;
    for (const Source& file : files_) {
      PolicySet set = loadPolicies(file);
      std::ranges::move(set.policies, std::back_inserter(all.policies));
      std::ranges::move(set.exceptions, std::back_inserter(all.exceptions));
    }
    return all;
  }

 private:
  std::vector<Source> files_;
};

class Packs : public Files {
 public:
  Packs() : Files(packFiles()), loaded_(Files::load()) {
    std::ranges::for_each(loaded_.policies, [](Policy& policy) { policy.isPack = true; });
  }
  PolicySet load() const override { return loaded_; }

 private:
  PolicySet loaded_;
};

template <typename Named>
void layOver(std::vector<Named>& all, std::vector<Named> later, const char* noun) {
  std::map<std::string, std::string> locations;
  for (Named& one : later) {
    if (const auto [first, added] = locations.emplace(one.name, one.location); !added) {
      throw InputError(
          fmt::format("{}: {} \"{}\" is already defined at {}", one.location, noun, one.name, first->second));
    }
    if (const auto earlier = std::ranges::find(all, one.name, &Named::name); earlier != all.end()) {
      *earlier = std::move(one);
    } else {
      all.push_back(std::move(one));
    }
  }
}

}  // namespace

std::shared_ptr<const PolicySource> packSource() {
  static const auto kPacks = std::make_shared<const Packs>();
  return kPacks;
}

std::shared_ptr<const PolicySource> fileSource(std::vector<Source> files) {
  return std::make_shared<const Files>(std::move(files));
}

PolicySet combine(const PolicySources& sources) {
  PolicySet all;
  for (const auto& source : sources) {
    PolicySet set = source->load();
    layOver(all.policies, std::move(set.policies), "policy");
    layOver(all.exceptions, std::move(set.exceptions), "exception");
  }
  return all;
}

}  // namespace ownerguard
