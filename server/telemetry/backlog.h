#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "base/mutex.h"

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
  bool catchUp() REQUIRES(mutex_);

  const int descriptor_;
  const std::size_t limit_;
  Mutex mutex_;
  std::string waiting_ GUARDED_BY(mutex_);
  std::size_t dropped_ GUARDED_BY(mutex_) = 0;
};

}  // namespace ownerguard
