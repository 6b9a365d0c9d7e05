#pragma once

#include <cstdint>
#include <vector>

#include "core/column.h"
#include "core/error.h"

namespace serrate {

/// The nodes of a tree over sorted items, by ascending code and so level by level. The leaves are the last nodes, from
/// the last item to the first. Every level above them is full, so an inner node's code is its number.
struct TreeShape {
  /// Cuts each node's items into `fan_out` even parts, of which the first becomes the last child, and drops the empty
  /// ones. A lone item falls in the last part, so it goes down through first children.
  TreeShape(uint32_t item_count, uint64_t fan_out) {
    uint64_t inner_count = 0;
    for (uint64_t width = 1; width < item_count; width *= fan_out) {
      inner_count += width;
      level_starts.push_back(static_cast<uint32_t>(inner_count));
    }
    if (inner_count + item_count >= kMaxItems) {
      throw Error(ErrorCode::kLimit, R"(a tree holds under 2^31 nodes. Raise "fanOut", or use fewer items.)");
    }
    first_leaf = static_cast<uint32_t>(inner_count);
    level_starts.push_back(first_leaf + item_count);
    nodes.reserve(level_starts.back());
    leaf_codes.reserve(item_count);
    nodes.push_back({0, item_count, kNoIndex});
    for (uint32_t node = 0; node < first_leaf; ++node) {
      const uint32_t first = nodes[node].begin;
      const uint64_t size = nodes[node].end - first;
      for (uint64_t end = size; end > 0;) {
        const uint64_t part = (end * fan_out - 1) / size;
        const uint64_t begin = part * size / fan_out;
        if (nodes.size() >= first_leaf) leaf_codes.push_back(static_cast<int64_t>(fan_out * (node + 1) - part));
        nodes.push_back({static_cast<uint32_t>(first + begin), static_cast<uint32_t>(first + end), node});
        end = begin;
      }
    }
  }

  struct Node {
    /// It covers the items [begin, end).
    uint32_t begin;
    uint32_t end;
    /// kNoIndex for the root.
    uint32_t parent;
  };

  uint32_t size() const { return level_starts.back(); }
  uint32_t level_count() const { return static_cast<uint32_t>(level_starts.size() - 1); }
  int64_t CodeOf(uint32_t node) const { return node < first_leaf ? node : leaf_codes[node - first_leaf]; }

  std::vector<Node> nodes;
  /// It ends with the count of nodes.
  std::vector<uint32_t> level_starts{0};
  uint32_t first_leaf = 0;
  std::vector<int64_t> leaf_codes;
};

}  // namespace serrate
