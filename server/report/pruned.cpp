#include "server/report/pruned.h"

#include <fmt/format.h>

#include "base/text.h"

namespace ownerguard {

std::string Pruned::describe() const {
  std::vector<std::string> parts;
  for (const auto& [claim, volume, dataLost] : claims) {
    const char* const fate = !dataLost ? "data at risk" : *dataLost ? "DATA LOST" : "retained";
    parts.push_back(fmt::format("{} ({}{})", printable(claim.ns + '/' + claim.name, 400),
                                volume.empty() ? "" : "volume " + printable(volume) + ", ", fate));
  }
  return "the change deletes it" +
         (claims.empty() ? ""
                         : fmt::format(", and takes {}: {}", counted(claims.size(), "claim"), firstFew(parts, 20)));
}

Json Pruned::json() const {
  Json volumes = Json::array();
  for (const auto& [claim, volume, dataLost] : claims) {
    volumes.push_back(claim.json({{"volume", volume}, {"dataLost", dataLost ? Json(*dataLost) : Json()}}));
  }
  return subject.json({{"volumes", volumes}});
}

}  // namespace ownerguard
