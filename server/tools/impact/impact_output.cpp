#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "server/report/pruned.h"
#include "server/tools/impact/impact.h"

namespace ownerguard {
namespace {

Subject subjectOf(const Impact::Node& node) { return Subject::of(node.entry->object); }

std::string describe(const Impact::Volume& volume) {
  const char* const outcome = volume.reclaimPolicy == "Retain" ? "data kept" : "data at risk";
  return fmt::format("{}: PersistentVolume {}, reclaim policy {}",
                     volume.losesData() == true ? describeLoss(volume.keptFor) : outcome, printable(volume.name),
                     printable(volume.reclaimPolicy));
}

struct Note {
  std::string text;
  Colour colour = Colour::yellow;
};

// What is worth saying about each node, beside its name.
std::vector<std::vector<Note>> notesOn(const Impact& impact) {
  std::vector<std::vector<Note>> notes(impact.nodes.size());
  for (std::size_t index = 0; index < notes.size(); ++index) {
    const Impact::Node& node = impact.nodes[index];
    if (node.fate == Fate::survives) {
      notes[index].push_back({"survives: " + node.reason, Colour::green});
    } else if (node.fate == Fate::unknown) {
      notes[index].push_back({"unknown: " + node.reason});
    } else if (const auto finalizers = holdingFinalizers(*node.entry); !finalizers.empty()) {
      notes[index].push_back({"waits for " + printable(join(finalizers, ", "), 200)});
    }
    if (node.fate == Fate::deleted && node.via == Deletion::Via::itsOperator) {
      notes[index].push_back({node.reason});
    }
    if (!node.protectedBy.empty()) {
      notes[index].push_back({"PROTECTED: " + join(node.protectedBy, ", "), Colour::green});
    }
    if (!node.usedBy.empty()) {
      notes[index].push_back({"still used by Pod " + printable(firstFew(node.usedBy), 400)});
    }
  }
  for (const Impact::Volume& volume : impact.volumes) {
    notes[volume.node].push_back(
        {describe(volume) + (volume.isProtected && impact.nodes[volume.node].protectedBy.empty() ? ", PROTECTED" : ""),
         volume.losesData() == true && volume.keptFor == 0 ? Colour::red : Colour::yellow});
  }
  return notes;
}

}  // namespace

void printTree(std::ostream& out, const Impact& impact, Cascade cascade) {
  const auto notes = notesOn(impact);
  std::vector<std::vector<std::size_t>> children(impact.nodes.size());
  for (std::size_t index = 1; index < impact.nodes.size(); ++index) {
    children[impact.nodes[index].parent].push_back(index);
  }
  // Indenting for ever would make the output grow with the square of a chain's length.
  constexpr std::size_t kDeepestIndent = 16;
  struct Row {
    std::size_t node;
    std::string branch;
    std::string indent;
    std::size_t level = 0;
  };
  for (std::vector<Row> pending{{0, "", ""}}; !pending.empty();) {
    const Row row = std::move(pending.back());
    pending.pop_back();
    out << row.branch << (row.level > kDeepestIndent ? fmt::format("(level {}) ", row.level) : "")
        << subjectOf(impact.nodes[row.node]).describe();
    for (const auto& [text, colour] : notes[row.node]) {
      out << "  " << paint('[' + text + ']', colour);
    }
    out << '\n';
    const auto& below = children[row.node];
    for (auto child = below.rbegin(); child != below.rend(); ++child) {
      const bool isLast = child == below.rbegin();
      pending.push_back({*child, row.indent + (isLast ? "└── " : "├── "),
                         row.indent + (row.level >= kDeepestIndent ? ""
                                       : isLast                    ? "    "
                                                                   : "│   "),
                         row.level + 1});
    }
  }
  const auto count = [&](Fate fate) { return std::ranges::count(impact.nodes, fate, &Impact::Node::fate); };
  const auto volumesWhere = [&](std::optional<bool> losesData) {
    return std::ranges::count(impact.volumes, losesData, &Impact::Volume::losesData);
  };
  const auto atRisk = volumesWhere(std::nullopt);
  const auto trashed = std::ranges::count_if(
      impact.volumes, [](const Impact::Volume& volume) { return volume.losesData() == true && volume.keptFor > 0; });
  constexpr std::array kOrder{"In the background, owners go before their dependents.",
                              "In the foreground, owners wait for the dependents that block them.",
                              "Orphaning leaves the direct dependents."};
  out << fmt::format(
      "\nDeleted: {}. Surviving: {}.{} Volumes that lose their data: {}.{}{}\n{}\n", count(Fate::deleted),
      count(Fate::survives), count(Fate::unknown) > 0 ? fmt::format(" Unknown: {}.", count(Fate::unknown)) : "",
      volumesWhere(true) - trashed, trashed > 0 ? fmt::format(" In the trash: {}.", trashed) : "",
      atRisk > 0 ? fmt::format(" At risk: {}.", atRisk) : "", kOrder.at(static_cast<std::size_t>(cascade)));
}

void printJson(std::ostream& out, const Impact& impact, const std::vector<Unchecked>& unchecked) {
  JsonReport report(out);
  for (const auto& [key, fate] :
       {std::pair{"deleted", Fate::deleted}, {"survivors", Fate::survives}, {"unknown", Fate::unknown}}) {
    report.list(key);
    for (const Impact::Node& node : impact.nodes) {
      if (node.fate == fate) {
        report.item(subjectOf(node).json({{"reason", node.reason},
                                          {"finalizers", holdingFinalizers(*node.entry)},
                                          {"protected", !node.protectedBy.empty()},
                                          {"usedBy", node.usedBy}}));
      }
    }
  }
  report.list("volumes");
  for (const Impact::Volume& volume : impact.volumes) {
    const Json isLost = volume.losesData() ? Json(volume.losesData() == true) : Json();
    report.item(subjectOf(impact.nodes[volume.node])
                    .json({{"volume", volume.name},
                           {"reclaimPolicy", volume.reclaimPolicy},
                           {"dataLost", isLost},
                           {"trashSeconds", volume.keptFor},
                           {"protected", volume.isProtected}}));
  }
  report.finish(unchecked);
}

void printDot(std::ostream& out, const Impact& impact) {
  const auto notes = notesOn(impact);
  std::unordered_map<std::string_view, std::size_t> byUid;
  out << "digraph impact {\n  rankdir=LR;\n  node [shape=box];\n";
  for (std::size_t index = 0; index < impact.nodes.size(); ++index) {
    const Impact::Node& node = impact.nodes[index];
    byUid[node.entry->object.self.uid] = index;
    // With no control characters in it, a JSON string is a DOT string.
    std::string label = jsonString(subjectOf(node).describe());
    for (const Note& note : notes[index]) {
      label.replace(label.size() - 1, 1, "\\n" + jsonString(note.text).substr(1));
    }
    constexpr std::array kColours{"darkgreen", "orange", "red"};
    out << fmt::format("  n{} [label={}, color={}];\n", index, label, kColours.at(static_cast<std::size_t>(node.fate)));
  }
  for (std::size_t index = 0; index < impact.nodes.size(); ++index) {
    const Impact::Node& node = impact.nodes[index];
    if (node.via != Deletion::Via::reference) {
      out << fmt::format("  n{} -> n{} [style=dotted];\n", node.parent, index);
    }
    for (const OwnerReference& owner : node.entry->object.owners) {
      if (const auto found = byUid.find(owner.uid); found != byUid.end()) {
        out << fmt::format("  n{} -> n{};\n", found->second, index);
      }
    }
  }
  out << "}\n";
}

}  // namespace ownerguard
