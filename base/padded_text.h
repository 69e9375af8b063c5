#pragma once

#include <algorithm>
#include <memory>
#include <string_view>

namespace ownerguard {

// Text with spare bytes behind it, so that the JSON parser needs no copy.
class PaddedText {
 public:
  static constexpr std::size_t kPadding = 64;

  // To be filled through data(). Until then it takes no resident memory.
  explicit PaddedText(std::size_t size) : bytes_(std::make_unique_for_overwrite<char[]>(size + kPadding)), size_(size) {
    std::fill_n(data() + size, kPadding, ' ');
  }
  explicit PaddedText(std::string_view text) : PaddedText(text.size()) { std::ranges::copy(text, data()); }

  char* data() { return bytes_.get(); }
  std::string_view view() const { return {bytes_.get(), size_}; }

 private:
  std::unique_ptr<char[]> bytes_;
  std::size_t size_;
};

}  // namespace ownerguard
