#include "server/files/text_stream.h"

#include <system_error>
#include <utility>

#include "policies/model/input_error.h"

namespace ownerguard {
namespace {

constexpr std::size_t kPieceBytes = 64UL * 1024;

void appendUtf8(std::string& text, char32_t code) {
  const int continuations = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  const char32_t marker = continuations == 0 ? 0 : 0xff80U >> continuations;
  text += static_cast<char>(marker | (code >> (6 * continuations)));
  for (int shift = 6 * (continuations - 1); shift >= 0; shift -= 6) {
    text += static_cast<char>(0x80U | ((code >> shift) & 0x3fU));
  }
}

}  // namespace

TextStream::TextStream(const std::string& path)
    : name_(path == "-" ? "<stdin>" : path),
      file_(path == "-" ? stdin : std::fopen(path.c_str(), "rbe"),
            [](std::FILE* file) { return file == stdin ? 0 : std::fclose(file); }) {
  if (!file_) {
    throw InputError(name_ + ": " + std::generic_category().message(errno));
  }
}

std::string TextStream::read() {
  std::string bytes(kPieceBytes, '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file_.get()));
  if (std::ferror(file_.get()) != 0) {
    throw InputError(name_ + ": " + std::generic_category().message(errno));
  }
  if (encoding_ == Encoding::undetected) {
    detectEncoding(bytes);
  }
  return encoding_ == Encoding::utf8 ? bytes : convertUtf16(bytes);
}

std::string TextStream::readRest() {
  std::string rest;
  for (std::string piece; !(piece = read()).empty();) {
    rest += piece;
  }
  return rest;
}

void TextStream::detectEncoding(std::string& start) {
  const bool marked = start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF");
  // With no mark, the first character is ASCII, and so half of it is zero.
  if (marked || (start.size() > 1 && (start[0] == '\0') != (start[1] == '\0'))) {
    encoding_ = start[0] == '\xFE' || start[0] == '\0' ? Encoding::utf16Big : Encoding::utf16Little;
    start.erase(0, marked ? 2 : 0);
  } else {
    encoding_ = Encoding::utf8;
    start.erase(0, start.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  }
}

std::string TextStream::convertUtf16(const std::string& bytes) {
  const std::size_t high = encoding_ == Encoding::utf16Big ? 0 : 1;
  std::string text;
  for (std::size_t index = 0; index < bytes.size(); index += 2) {
    const char32_t unit =
        static_cast<unsigned char>(bytes[index + high]) * 256U + static_cast<unsigned char>(bytes[index + 1 - high]);
    const bool isLow = (unit & 0xfc00U) == 0xdc00;
    if (index + 1 == bytes.size() || unit == 0 || isLow != (highSurrogate_ != 0)) {
      throw InputError(name_ + ":1: the file is neither UTF-8 nor UTF-16");
    }
    if ((unit & 0xfc00U) == 0xd800) {
      highSurrogate_ = unit;
    } else {
      appendUtf8(text, isLow ? 0x10000 + ((std::exchange(highSurrogate_, 0) & 0x3ffU) << 10U) + (unit & 0x3ffU) : unit);
    }
  }
  return text;
}

}  // namespace ownerguard
