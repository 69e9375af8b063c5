#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ownerguard {

// What stands for a byte of a file that is not UTF-8.
inline constexpr std::string_view kReplacement = "\uFFFD";

// The text on one line with no control characters or changes of direction, cut at a character boundary to at most
// `limit` bytes.
std::string printable(std::string_view text, std::size_t limit = 80);

// The same, but it is the middle that goes.
std::string abridged(std::string_view text, std::size_t limit);

// printable(text) in double quotes, for naming a user's text in a message.
std::string inQuotes(std::string_view text);

// The text with escapes for what cannot be seen, such as a tab or a no-break space.
std::string escaped(std::string_view text);

// A JSON string literal. It is a CEL string literal too.
std::string jsonString(std::string_view text);
void appendJsonString(std::string& json, std::string_view text);

// The text with \u escapes for all controls but the newline. JSON stays the same JSON, and so does YAML that has them
// only in double quotes.
std::string withControlsEscaped(std::string_view text);

std::string lowerCase(std::string_view text);
std::string join(std::span<const std::string> parts, std::string_view separator);

// "a, b, c and 4 more"
std::string firstFew(const std::vector<std::string>& parts, std::size_t shown = 3);
// The same, where only the first of `total` are at hand.
std::string firstOf(std::span<const std::string> first, std::size_t total);

// "1 object", "2 objects"
std::string counted(std::size_t count, std::string_view noun);

// The whole text as a decimal integer.
std::optional<std::int64_t> parseInteger(std::string_view text);

std::size_t editDistance(std::string_view from, std::string_view to);
// The candidate with the fewest edits from `word`.
std::string nearest(std::string_view word, const std::vector<std::string_view>& candidates);

// Whether one of the patterns is `name`, or is a prefix of it followed by `*`.
bool matchesAny(const std::vector<std::string>& patterns, std::string_view name);

// An RFC 1123 label, such as a namespace or a version, and dotted labels, such as an API group.
bool isDnsLabel(std::string_view text);
bool isDnsSubdomain(std::string_view text);
// The same letters, but with no limit on a label's length, as in the name of a claim or a volume.
bool isObjectName(std::string_view text);

std::string encodeBase64(std::string_view bytes);

// Skips white space. Nothing where the text is not base64.
std::optional<std::string> decodeBase64(std::string text);

}  // namespace ownerguard
