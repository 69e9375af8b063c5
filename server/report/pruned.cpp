#include "server/report/pruned.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/time.h"

namespace ownerguard {

std::string describeLoss(std::int64_t keptFor) {
  // An age is told to the minute.
  return keptFor == 0 ? "DATA LOST"
                      : "in the trash for " + formatDuration(keptFor < 3600 ? keptFor : keptFor - (keptFor % 60));
}

std::string Pruned::describe() const {
  std::vector<std::string> parts;
  for (const auto& [claim, volume, dataLost, keptFor] : claims) {
    const std::string fate = !dataLost ? "data at risk" : *dataLost ? describeLoss(keptFor) : "retained";
    parts.push_back(fmt::format("{} ({}{})", printable(claim.ns + '/' + claim.name, 400),
                                volume.empty() ? "" : "volume " + printable(volume) + ", ", fate));
  }
  return "the change deletes it" +
         (claims.empty() ? ""
                         : fmt::format(", and takes {}: {}", counted(claims.size(), "claim"), firstFew(parts, 20)));
}

Json Pruned::json() const {
  Json volumes = Json::array();
  for (const auto& [claim, volume, dataLost, keptFor] : claims) {
    volumes.push_back(
        claim.json({{"volume", volume}, {"dataLost", dataLost ? Json(*dataLost) : Json()}, {"trashSeconds", keptFor}}));
  }
  return subject.json({{"volumes", volumes}});
}

}  // namespace ownerguard
