#pragma once

#include <cstdint>
#include <vector>

#include "table/key_column.h"

namespace serrate {

/// Joins TorchEasyRec's node table with either of its edge tables. One thread at a time.
class TorchTree {
 public:
  /// The columns are the id and the level.
  explicit TorchTree(const TableColumns& nodes);

  /// The columns are an edge's two ends. Edges run from parents to children, or from each leaf to its ancestors.
  void ReadEdges(const TableColumns& edges);
  /// Gives the table that the nodes came from a last column of parents, and removes the placeholder above the root.
  void AddParents(Table& nodes) const;

 private:
  /// Leaves out the edges from the placeholder, and refuses those that name no node.
  std::vector<uint32_t> EdgesBetweenNodes(const KeyColumn& from, const KeyColumn& to) const;
  void Link(uint32_t edge, uint32_t child, uint32_t parent);
  void LinkUpward(const KeyColumn& from, const KeyColumn& to, const std::vector<uint32_t>& edges);
  [[noreturn]] void RefuseTwo(uint32_t edge, uint32_t node, const char* kin, uint32_t first, uint32_t second) const;

  KeyNumbers numbers_;
  KeyColumn ids_;
  /// For each node's key. Later keys are those that only edges have.
  std::vector<int32_t> levels_;
  std::vector<uint32_t> parents_;
};

}  // namespace serrate
