#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>

namespace ownerguard {

// Writes lines to a descriptor and never waits for its reader: what the reader has no room for is kept, up to a limit.
// There is no thread, so while the reader keeps up a crash loses nothing. Thread-safe.
class Backlog {
 public:
  Backlog(int descriptor, std::size_t limit) : descriptor_(descriptor), limit_(limit) {}

  // A line is kept whole or dropped whole.
  void add(std::string_view line);
  // Returns whether nothing is left. Others can add while it waits.
  bool flush(std::chrono::milliseconds timeout);
  // The lines dropped since the last call.
  std::size_t takeDropped();

 private:
  bool isWritable(std::chrono::milliseconds timeout) const;
  // Returns what is left of the text.
  std::string_view writeSome(std::string_view text) const;
  bool catchUp();

  const int descriptor_;
  const std::size_t limit_;
  std::mutex mutex_;
  std::string waiting_;
  std::size_t dropped_ = 0;
};

}  // namespace ownerguard
