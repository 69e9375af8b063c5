#include <simdjson.h>

#include "base/text.h"
#include "server/webhook/review.h"

namespace ownerguard {
namespace {

namespace ondemand = simdjson::ondemand;

enum class Part { review, request, object };

void copy(ondemand::object map, Part part, std::string& trimmed) {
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
      copy(value.get_object(), part == Part::review ? Part::request : Part::object, trimmed);
    } else {
      trimmed += std::string_view(value.raw_json());
    }
  }
  trimmed += '}';
}

}  // namespace

std::optional<std::string> trimReview(const PaddedText& review) try {
  ondemand::parser parser;
  ondemand::document document = parser.iterate(review.view(), review.view().size() + PaddedText::kPadding);
  std::string trimmed;
  copy(document.get_object(), Part::review, trimmed);
  return document.at_end() ? std::optional(std::move(trimmed)) : std::nullopt;
} catch (const simdjson::simdjson_error&) {
  return {};
}

}  // namespace ownerguard
