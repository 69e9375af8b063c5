#include <openssl/evp.h>

#include <cctype>

#include "base/text.h"

namespace ownerguard {

std::string encodeBase64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

std::optional<std::string> decodeBase64(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  // OpenSSL decodes padding as zero bytes.
  const int padding = text.ends_with("==") ? 2 : static_cast<int>(text.ends_with('='));
  if (size < padding) {
    return {};
  }
  bytes.resize(size - padding);
  return bytes;
}

}  // namespace ownerguard
