#include "base/files.h"

#include <boost/algorithm/string/replace.hpp>
#include <boost/endian/conversion.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <simdjson.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

#include "base/input_error.h"
#include "base/json.h"
#include "base/text.h"

namespace ownerguard {
namespace {

constexpr std::size_t kPieceBytes = 64UL * 1024;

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
  std::string piece = std::exchange(rest_, "");
  piece += readDecoded();
  if (std::feof(file_.get()) == 0) {
    // Never between a carriage return and its line feed, nor within a character.
    const std::size_t lineEnd = piece.find_last_of("\r\n", piece.size() - 2 + (piece.ends_with('\n') ? 1 : 0));
    std::size_t end = lineEnd != std::string::npos ? lineEnd + 1 : piece.size() - 1;
    while (lineEnd == std::string::npos && end + 4 > piece.size() && (piece[end] & 0xc0) == 0x80) {
      --end;
    }
    rest_ = piece.substr(end);
    piece.resize(end);
  }
  if (piece.find('\r') != std::string::npos) {
    boost::replace_all(piece, "\r\n", "\n");
    std::ranges::replace(piece, '\r', '\n');
  }
  return simdjson::validate_utf8(piece) ? piece : Json::parse(textOf(piece)).get<std::string>();
}

std::string TextStream::readDecoded() {
  std::string bytes(kPieceBytes, '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file_.get()));
  if (std::ferror(file_.get()) != 0) {
    throw InputError(name_ + ": " + std::generic_category().message(errno));
  }
  if (encoding_ == Encoding::undetected) {
    // YAML's own rule: a mark, or else the zero half of a first character that is ASCII.
    const bool isLittle = bytes.starts_with("\xFF\xFE") || bytes.find('\0') == 1;
    const bool isBig = bytes.starts_with("\xFE\xFF") || bytes.starts_with('\0');
    encoding_ = isLittle ? Encoding::utf16Little : isBig ? Encoding::utf16Big : Encoding::utf8;
    bytes = decode(std::move(bytes));
    return bytes.erase(0, bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  }
  return decode(std::move(bytes));
}

std::string TextStream::decode(std::string bytes) try {
  if (encoding_ == Encoding::utf8) {
    return bytes;
  }
  const auto load = encoding_ == Encoding::utf16Big ? boost::endian::load_big_u16 : boost::endian::load_little_u16;
  std::u16string units = std::exchange(unpaired_, {});
  for (std::size_t index = 0; index + 1 < bytes.size(); index += 2) {
    units += static_cast<char16_t>(load(reinterpret_cast<const unsigned char*>(&bytes[index])));
  }
  if (bytes.size() == kPieceBytes && (units.back() & 0xfc00U) == 0xd800) {
    unpaired_ = units.back();
    units.pop_back();
  }
  if (bytes.size() % 2 != 0 || units.find(u'\0') != std::u16string::npos) {
    throw boost::locale::conv::conversion_error();
  }
  return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
} catch (const boost::locale::conv::conversion_error&) {
  throw InputError(name_ + ":1: the file is neither UTF-8 nor UTF-16");
}

Source readFile(const std::string& path, std::size_t limitInMiB) {
  TextStream stream(path);
  Source source{stream.name(), ""};
  for (std::string piece; !(piece = stream.read()).empty();) {
    source.text += piece;
    if (source.text.size() > limitInMiB << 20U) {
      throw InputError(source.name + ": the file is larger than " + std::to_string(limitInMiB) + " MiB");
    }
  }
  return source;
}

void writeFile(const std::string& path, std::string_view text) {
  if (!(std::ofstream(path) << text << std::flush)) {
    throw std::system_error(errno, std::generic_category(), path);
  }
}

// Hidden entries are skipped: a mounted ConfigMap holds each file again under `..data`.
std::vector<std::string> filesIn(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    return {path};
  }
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    const std::string extension = lowerCase(entry->path().extension().string());
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if ((extension == ".yaml" || extension == ".yml" || extension == ".json") && !entry->is_directory()) {
      files.push_back(entry->path().string());
    }
  }
  if (error) {
    throw InputError(path + ": " + error.message());
  }
  std::ranges::sort(files);
  return files;
}

std::string besideFile(const std::string& file, const std::string& path) {
  return (std::filesystem::path(file).parent_path() / path).string();
}

}  // namespace ownerguard
