#include "server/tools/trash/selection.h"

#include <algorithm>
#include <sstream>

#include "base/input_error.h"

namespace ownerguard {

TrashArgument TrashArgument::parse(const std::string& text) {
  const std::size_t slash = text.find('/');
  const std::string kind = slash == std::string::npos ? "pvc" : lowerCase(text.substr(0, slash));
  TrashArgument argument{text.substr(slash + 1), matchesAny({"pv", "persistentvolume", "persistentvolumes"}, kind)};
  if (!isObjectName(argument.name) ||
      (!argument.isVolume && !matchesAny({"pvc", "persistentvolumeclaim", "persistentvolumeclaims"}, kind))) {
    throw InputError(inQuotes(text) + " is neither a claim's name nor pv/VOLUME; give a namespace with -n");
  }
  return argument;
}

const Trashed& Selection::only() const {
  if (volumes.empty()) {
    throw InputError("the trash has no volume of the claim " + claim.text());
  }
  if (volumes.size() > 1) {
    std::ostringstream table;
    printTrash(table, volumes);
    throw InputError("the trash has several volumes of the claim " + claim.text() + ", so name one as pv/VOLUME:\n" +
                     table.str().substr(0, table.str().size() - 1));
  }
  return volumes.front();
}

std::vector<Selection> selectFromTrash(const std::vector<Trashed>& trash, const std::vector<std::string>& names,
                                       const std::string& ns, bool isNsGiven) {
  const auto destinationOf = [](const Trashed& one) {
    return one.namedClaim.empty() ? ClaimName{one.ns, one.claim} : ClaimName{one.namedNs, one.namedClaim};
  };
  std::vector<Selection> selections;
  if (names.empty()) {
    std::map<ClaimName, std::vector<Trashed>> byClaim;
    for (const Trashed& one : trash) {
      if (destinationOf(one).ns == ns) {
        byClaim[destinationOf(one)].push_back(one);
      }
    }
    std::ranges::transform(byClaim, std::back_inserter(selections),
                           [](const auto& entry) { return Selection{entry.first, entry.second}; });
  }
  for (const std::string& text : names) {
    const TrashArgument argument = TrashArgument::parse(text);
    Selection& selection = selections.emplace_back(Selection{{ns, argument.name}, {}});
    std::ranges::copy_if(trash, std::back_inserter(selection.volumes), [&](const Trashed& one) {
      return argument.isVolume
                 ? one.name == argument.name && (!isNsGiven || one.ns == ns || one.namedNs == ns)
                 : selection.claim == ClaimName{one.ns, one.claim} || selection.claim == destinationOf(one);
    });
    if (argument.isVolume && selection.volumes.empty()) {
      throw InputError("the trash has no volume " + inQuotes(argument.name) +
                       (isNsGiven ? " of the namespace " + ns : ""));
    }
    if (argument.isVolume) {
      selection.claim = destinationOf(selection.volumes.front());
    }
  }
  return selections;
}

}  // namespace ownerguard
