#include "table/tree_order.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/scan.h"
#include "table/table_cells.h"

namespace serrate {
namespace {

class TreeWalk {
 public:
  TreeWalk(const ItemIndex& index, uint32_t parent_input)
      : index_(index), parent_input_(parent_input), starts_(size_t{index.size()} + 1), children_(index.size()) {
    for (const uint32_t parent : index.parents) {
      if (parent != kNoIndex) ++starts_[parent];
    }
    ScanOnHost(starts_.data(), index.size());
    std::vector<uint32_t> ends = starts_;
    for (uint32_t node = 0; node < index.size(); ++node) {
      if (index.parents[node] != kNoIndex) children_[ends[index.parents[node]]++] = node;
    }
  }

  /// The nodes from the top down, siblings in the table's order.
  std::vector<uint32_t> Run(std::vector<uint32_t>& level_starts) const {
    std::vector<uint32_t> order = Roots();
    level_starts = {0};
    while (level_starts.back() < order.size()) {
      const uint32_t begin = level_starts.back();
      level_starts.push_back(static_cast<uint32_t>(order.size()));
      for (uint32_t at = begin; at < level_starts.back(); ++at) {
        const uint32_t node = order[at];
        order.insert(order.end(), children_.begin() + starts_[node], children_.begin() + starts_[node + 1]);
      }
    }
    if (order.size() < index_.size()) RefuseCycle(order);
    if (order.size() == 1) Refuse(0, "is the whole tree, so there is nothing to draw. Give it children.");
    for (uint32_t at = 0; at < level_starts[level_starts.size() - 2]; ++at) {
      if (starts_[order[at]] < starts_[order[at] + 1]) continue;
      Refuse(order[at], "is a leaf above the last level. Put all leaves on one level.");
    }
    return order;
  }

 private:
  std::vector<uint32_t> Roots() const {
    std::vector<uint32_t> roots;
    for (uint32_t node = 0; node < index_.size(); ++node) {
      if (index_.parents[node] != kNoIndex) continue;
      if (!roots.empty()) Refuse(node, "has no parent, and " + Name(roots[0]) + " is the root. Give it one.");
      roots.push_back(node);
    }
    return roots;
  }

  /// The parents of a node that the root does not reach must come round.
  [[noreturn]] void RefuseCycle(const std::vector<uint32_t>& reached) const {
    std::vector<bool> is_seen(index_.size());
    for (const uint32_t node : reached) is_seen[node] = true;
    auto node = static_cast<uint32_t>(std::find(is_seen.begin(), is_seen.end(), false) - is_seen.begin());
    for (; !is_seen[node]; node = index_.parents[node]) is_seen[node] = true;
    Refuse(node, "is its own ancestor, so the tree has a cycle. Correct its parent.");
  }

  std::string Name(uint32_t node) const {
    KeyBuffer buffer;
    return Quoted(TextOf(index_.keys->KeyAt(node, buffer)));
  }

  [[noreturn]] void Refuse(uint32_t node, const std::string& words) const {
    RefuseRow(index_.first_rows[node], parent_input_, "node " + Name(node) + " " + words);
  }

  const ItemIndex& index_;
  uint32_t parent_input_;
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> children_;
};

}  // namespace

void OrderByLevel(ItemIndex& index, uint32_t parent_input) {
  ItemIndex ordered{.keys = std::make_shared<Vocabulary>(), .leaf_keys = std::make_shared<Vocabulary>()};
  const std::vector<uint32_t> order = TreeWalk(index, parent_input).Run(ordered.level_starts);
  const uint32_t first_leaf = ordered.level_starts[ordered.level_starts.size() - 2];
  std::vector<uint32_t> places(order.size());
  for (uint32_t place = 0; place < order.size(); ++place) {
    const uint32_t node = order[place];
    places[node] = place;
    KeyBuffer buffer;
    const Bytes key = index.keys->KeyAt(node, buffer);
    ordered.keys->Append(key, place, kNoCount);
    if (place >= first_leaf) ordered.leaf_keys->Append(key, place, kNoCount);
    ordered.first_rows.push_back(index.first_rows[node]);
    ordered.parents.push_back(place == 0 ? kNoIndex : places[index.parents[node]]);
    if (!index.weights.empty()) ordered.weights.push_back(index.weights[node]);
  }
  ordered.items_of_rows = std::move(index.items_of_rows);
  for (uint32_t& item : ordered.items_of_rows) item = places[item];
  index = std::move(ordered);
}

uint32_t LevelOf(const ItemIndex& index, uint32_t node) {
  const std::vector<uint32_t>& starts = index.level_starts;
  return static_cast<uint32_t>(std::upper_bound(starts.begin(), starts.end(), node) - starts.begin()) - 1;
}

}  // namespace serrate
