#pragma once

#include <functional>

#include "base/files.h"

namespace ownerguard {

// The text of a file of objects. It may be of any size, but neither it nor an object may be endless. Throws InputError.
class DumpStream {
 public:
  explicit DumpStream(const std::string& path) : text_(path) {}

  const std::string& name() const { return text_.name(); }
  // The next piece, or "" at the end.
  std::string read();
  // It becomes the next piece.
  void putBack(std::string text) { putBack_ = std::move(text); }
  // One has been read to its end. `heldBytes` of it stay in memory until its list says what kind it is.
  void noteObject(int line, std::size_t heldBytes = 0);

 private:
  // `kubectl cluster-info dump` prints each Pod's log between its lists. Only their line ends are kept.
  void dropLogs(std::string& piece);

  TextStream text_;
  bool isInLog_ = false;
  std::string putBack_;
  std::size_t sinceObject_ = 0;
  std::size_t objects_ = 0;
  std::size_t held_ = 0;
  int line_ = 1;
};

// One top-level object, or one item of a top-level list. `list` holds its kind, where the item has none.
using JsonVisitor = std::function<void(const Document& object, int line, Value list)>;

// Visits the objects in a stream of JSON one at a time, so that a dump of any size takes little memory. At the first
// document that is not JSON it returns false, and leaves the rest in the stream, with its lines in place.
bool splitJson(DumpStream& stream, const JsonVisitor& visit);

}  // namespace ownerguard
