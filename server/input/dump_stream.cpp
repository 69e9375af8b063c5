#include "server/input/dump_stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/input_error.h"

namespace ownerguard {

std::string DumpStream::read() {
  // A recorded review has up to 16 MiB, and may be indented.
  constexpr std::size_t kLargestObjectMiB = 32;
  if (!putBack_.empty()) {
    return std::exchange(putBack_, "");
  }
  std::string piece = text_.read();
  dropLogs(piece);
  sinceObject_ += piece.size();
  if (sinceObject_ > kLargestObjectMiB << 20U) {
    throw InputError(fmt::format("{}:{}: no object ends within {} MiB from here", name(), line_, kLargestObjectMiB));
  }
  return piece;
}

void DumpStream::dropLogs(std::string& piece) {
  for (std::size_t from = 0; from < piece.size();) {
    const std::size_t start = isInLog_ ? from : piece.find("==== START logs for container ", from);
    if (start == std::string::npos) {
      return;
    }
    if (!isInLog_ && start > 0 && piece[start - 1] != '\n') {
      from = start + 1;
      continue;
    }
    const std::size_t last = piece.find("==== END logs for container ", start);
    isInLog_ = last == std::string::npos;
    const std::size_t length = std::min(piece.find('\n', last), piece.size()) - start;
    const auto lines = std::ranges::count(std::string_view(piece).substr(start, length), '\n');
    // With the space, a piece is never empty.
    piece.replace(start, length, std::string(lines, '\n') + (lines == 0 ? " " : ""));
    from = isInLog_ ? piece.size() : start + 1;
  }
}

void DumpStream::noteObject(int line, std::size_t heldBytes) {
  constexpr std::size_t kMaxObjects = 2'000'000;
  constexpr std::size_t kMaxHeldMiB = 256;
  sinceObject_ = 0;
  line_ = line;
  held_ = heldBytes == 0 ? 0 : held_ + heldBytes;
  if (++objects_ > kMaxObjects) {
    throw InputError(fmt::format("{}:{}: the file has more than {} objects", name(), line, kMaxObjects));
  }
  if (held_ > kMaxHeldMiB << 20U) {
    throw InputError(fmt::format("{}:{}: more than {} MiB of items have no kind; put their list's kind before them",
                                 name(), line, kMaxHeldMiB));
  }
}

}  // namespace ownerguard
