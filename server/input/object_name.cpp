#include "server/input/object_name.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/input_error.h"
#include "base/text.h"

namespace ownerguard {

ObjectName ObjectName::parse(const std::string& text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) {
    throw InputError(inQuotes(text) + " is not KIND/NAME, such as deploy/web");
  }
  return {text.substr(0, slash), text.substr(slash + 1)};
}

KnownKind ObjectName::chooseKind(const std::vector<KnownKind>& kinds) const {
  std::vector<KnownKind> called;
  std::ranges::copy_if(kinds, std::back_inserter(called), [&](const KnownKind& one) { return one.isCalled(kind); });
  if (called.empty()) {
    throw InputError("there is no kind called " + inQuotes(kind));
  }
  // kubectl prefers Kubernetes' own kinds too. Between two others, a guess could describe the wrong deletion.
  if (called.size() > 1 && !matchesAny(builtInGroups(), called.front().name.group)) {
    throw InputError(fmt::format("{} is ambiguous; write {}.{} or {}.{}", inQuotes(kind), called[0].plural,
                                 called[0].name.group, called[1].plural, called[1].name.group));
  }
  return called.front();
}

KnownKind ObjectName::chooseKind(const std::vector<ApiResource>& resources) const {
  std::vector<KnownKind> kinds;
  for (const ApiResource& resource : resources) {
    const OwnerReference self{resource.apiVersion, resource.kind};
    kinds.push_back({self.groupKind(),
                     {std::string(self.version())},
                     resource.answer.namespaced,
                     resource.answer.hasStatusSubresource,
                     resource.answer.plural,
                     resource.shortNames});
  }
  return chooseKind(kinds);
}

void ObjectName::failAsMissing(const KnownKind& known, const std::string& ns) const {
  throw InputError(fmt::format("{} {} was not found{}", known.name.kind, inQuotes(name),
                               known.namespaced ? " in namespace " + ns : ""));
}

}  // namespace ownerguard
