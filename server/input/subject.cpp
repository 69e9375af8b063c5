#include "server/input/subject.h"

#include <fmt/format.h>

#include "base/text.h"

namespace ownerguard {

Subject Subject::of(const Write& write, std::string file, int line) {
  return {write.apiVersion(), write.kind.kind, write.ns, write.name, std::move(file), line};
}

std::string Subject::describe() const { return printable(kind + ' ' + (ns.empty() ? "" : ns + '/') + name, 400); }

std::string Subject::locate() const {
  return file.empty() ? describe() : fmt::format("{}:{}: {}", printable(file, 4096), line, describe());
}

Json Subject::json(const Json& more) const {
  Json members{{"apiVersion", apiVersion}, {"kind", kind}, {"namespace", ns}, {"name", name}};
  members.update(file.empty() ? Json::object() : Json{{"file", file}, {"line", line}});
  members.update(more);
  return members;
}

}  // namespace ownerguard
