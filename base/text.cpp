#include "base/text.h"

#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numeric>

namespace ownerguard {
namespace {

bool isControl(unsigned char byte) { return byte < 0x20 || byte == 0x7f; }
bool isContinuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

// The bytes of the character that the text starts with, if that is beyond ASCII and is a control; else 0. Those are
// U+0080 to U+009F, for which the API server drops a warning as it does for a newline; the marks that break a line or
// turn its direction; and U+FFFE and U+FFFF, which XML forbids.
std::size_t wideControlLength(std::string_view text) {
  using Range = std::pair<std::string_view, std::string_view>;
  constexpr std::array kRanges{Range{"\xc2\x80", "\xc2\x9f"},         Range{"\xd8\x9c", "\xd8\x9c"},
                               Range{"\xe2\x80\x8e", "\xe2\x80\x8f"}, Range{"\xe2\x80\xa8", "\xe2\x80\xae"},
                               Range{"\xe2\x81\xa6", "\xe2\x81\xa9"}, Range{"\xef\xbf\xbe", "\xef\xbf\xbf"}};
  for (const auto& [first, last] : kRanges) {
    if (const std::string_view start = text.substr(0, first.size());
        start.size() == first.size() && first <= start && start <= last && isContinuation(start.back())) {
      return first.size();
    }
  }
  return 0;
}

// Appends the first byte of a text that is not empty, or the escape of the control that it starts with.
void takeEscaping(std::string_view& text, std::string& out) {
  const std::size_t length = wideControlLength(text);
  if (length == 0) {
    out += text.front();
  } else {
    out += fmt::format("\\u{:04x}",
                       static_cast<std::uint32_t>(
                           boost::locale::conv::utf_to_utf<char32_t>(std::string(text.substr(0, length))).front()));
  }
  text.remove_prefix(std::max<std::size_t>(length, 1));
}

// The length of the text before its first byte that is not printable ASCII, or is either of two others.
std::size_t plainLength(std::string_view text, char one = 0, char other = 0) {
  const auto isSpecial = [&](char byte) {
    return static_cast<unsigned char>(byte - ' ') > '~' - ' ' || byte == one || byte == other;
  };
  // The compiler tests a whole block at once.
  constexpr std::size_t kBlock = 16;
  std::size_t length = 0;
  for (; length + kBlock <= text.size(); length += kBlock) {
    unsigned char specials = 0;
    for (std::size_t index = 0; index < kBlock; ++index) {
      specials |= isSpecial(text[length + index]) ? 1U : 0U;
    }
    if (specials != 0) {
      break;
    }
  }
  while (length < text.size() && !isSpecial(text[length])) {
    ++length;
  }
  return length;
}

}  // namespace

std::size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column <= to.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

std::string printable(std::string_view text, std::size_t limit) {
  constexpr std::string_view kEllipsis = "...";
  const bool cut = text.size() > limit;
  if (cut) {
    std::size_t end = limit - kEllipsis.size();
    while (end > 0 && isContinuation(text[end])) {
      --end;
    }
    text = text.substr(0, end);
  }
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const std::size_t plain = plainLength(text);
    result += text.substr(0, plain);
    text.remove_prefix(plain);
    if (!text.empty()) {
      const std::size_t wide = wideControlLength(text);
      result += wide > 0 || isControl(text[0]) ? ' ' : text[0];
      text.remove_prefix(std::max<std::size_t>(wide, 1));
    }
  }
  return cut ? result.append(kEllipsis) : result;
}

std::string abridged(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) {
    return printable(text, limit);
  }
  std::string_view end = text.substr(text.size() - limit / 2);
  while (!end.empty() && isContinuation(end.front())) {
    end.remove_prefix(1);
  }
  return printable(text, limit / 2) + printable(end, limit);
}

std::string inQuotes(std::string_view text) { return '"' + printable(text) + '"'; }

std::string escaped(std::string_view text) {
  const std::string literal = fmt::format("{:?}", text);
  std::string shown;
  for (std::size_t index = 1; index + 1 < literal.size(); ++index) {
    const bool isVisible = literal[index] == '\\' && (literal[index + 1] == '"' || literal[index + 1] == '\\');
    shown += literal[isVisible ? ++index : index];
  }
  return shown;
}

void appendJsonString(std::string& json, std::string_view text) {
  json += '"';
  while (true) {
    const std::size_t plain = plainLength(text, '"', '\\');
    json += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) {
      break;
    }
    if (const char special = text.front(); isControl(special) || special == '"' || special == '\\') {
      json += special == '\n'      ? "\\n"
              : isControl(special) ? fmt::format("\\u{:04x}", static_cast<int>(special))
                                   : std::string{'\\', special};
      text.remove_prefix(1);
    } else {
      takeEscaping(text, json);
    }
  }
  json += '"';
}

std::string jsonString(std::string_view text) {
  std::string literal;
  literal.reserve(text.size() + text.size() / 8 + 2);
  appendJsonString(literal, text);
  return literal;
}

std::string withControlsEscaped(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t plain = plainLength(text);
    result += text.substr(0, plain);
    text.remove_prefix(plain);
    if (!text.empty() && isControl(text.front()) && text.front() != '\n') {
      result += fmt::format("\\u{:04x}", static_cast<int>(text.front()));
      text.remove_prefix(1);
    } else if (!text.empty()) {
      takeEscaping(text, result);
    }
  }
  return result;
}

std::string lowerCase(std::string_view text) {
  std::string result(text);
  std::ranges::transform(text, result.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return result;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string firstFew(const std::vector<std::string>& parts, std::size_t shown) {
  return firstOf(std::span(parts).first(std::min(shown, parts.size())), parts.size());
}

std::string firstOf(std::span<const std::string> first, std::size_t total) {
  return join(first, ", ") + (total > first.size() ? fmt::format(" and {} more", total - first.size()) : "");
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::int64_t> parseInteger(std::string_view text) {
  std::int64_t value = 0;
  const char* const first = std::to_address(text.begin());
  const char* const last = first + text.size();
  const auto [end, error] = std::from_chars(first, last, value);
  if (error != std::errc() || end != last) {
    return {};
  }
  return value;
}

std::string nearest(std::string_view word, const std::vector<std::string_view>& candidates) {
  const std::string lowered = lowerCase(word.substr(0, 100));
  const auto best = std::ranges::min_element(
      candidates, {}, [&](std::string_view candidate) { return editDistance(lowered, lowerCase(candidate)); });
  return best == candidates.end() ? std::string() : std::string(*best);
}

bool matchesAny(const std::vector<std::string>& patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
  });
}

bool isDnsLabel(std::string_view text) {
  return !text.empty() && text.size() <= 63 && text.front() != '-' && text.back() != '-' &&
         std::ranges::all_of(text, [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-'; });
}

bool isObjectName(std::string_view text) {
  return !text.empty() && text.size() <= 253 && isDnsLabel(text.substr(0, 1)) &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == std::string_view::npos;
}

bool isDnsSubdomain(std::string_view text) {
  if (text.size() > 253) {
    return false;
  }
  const std::size_t dot = text.find('.');
  return isDnsLabel(text.substr(0, dot)) && (dot == std::string_view::npos || isDnsSubdomain(text.substr(dot + 1)));
}

}  // namespace ownerguard
