#include <simdjson.h>

#include "base/text.h"
#include "server/webhook/review.h"

namespace ownerguard {
namespace {

namespace ondemand = simdjson::ondemand;

enum class Part { review, request, object };

// Stops, and returns false, at the operation DELETE. Kubernetes states that before the objects.
bool copy(ondemand::object map, Part part, std::string& trimmed) {
  trimmed += '{';
  for (ondemand::field member : map) {
    const std::string_view key = member.unescaped_key();
    if (part == Part::object && key != "metadata" && key != "status") {
      continue;
    }
    trimmed.append(trimmed.ends_with('{') ? "" : ",").append(jsonString(key)) += ':';
    ondemand::value value = member.value();
    const bool leadsOn =
        part == Part::review ? key == "request" : part == Part::request && (key == "object" || key == "oldObject");
    if (leadsOn && value.type() == ondemand::json_type::object) {
      if (!copy(value.get_object(), part == Part::review ? Part::request : Part::object, trimmed)) {
        return false;
      }
    } else {
      trimmed += std::string_view(value.raw_json());
      if (part == Part::request && key == "operation" && trimmed.ends_with(R"("DELETE")")) {
        return false;
      }
    }
  }
  trimmed += '}';
  return true;
}

}  // namespace

std::optional<std::string> trimReview(const PaddedText& review) try {
  ondemand::parser parser;
  ondemand::document document = parser.iterate(review.view(), review.view().size() + PaddedText::kPadding);
  std::string trimmed;
  return copy(document.get_object(), Part::review, trimmed) && document.at_end() ? std::optional(std::move(trimmed))
                                                                                 : std::nullopt;
} catch (const simdjson::simdjson_error&) {
  return {};
}

}  // namespace ownerguard
