#include "table/torch_tree.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>

#include "table/counting_sort.h"
#include "table/table_cells.h"

namespace serrate {
namespace {

enum NodeInput : uint8_t { kId, kLevel };
enum EdgeInput : uint8_t { kFrom, kTo };

/// The id and the level of the row that TorchEasyRec puts above the root.
constexpr std::string_view kPlaceholder = "-1";
constexpr int32_t kPlaceholderLevel = -1;

TableBlock SliceOf(const TableBlock& block, uint32_t begin, uint32_t end) {
  TableBlock slice{.rows = end - begin, .decimal = block.decimal, .origin = block.PlaceOf(begin)};
  for (const Array& array : block.columns) slice.columns.push_back(CopyRows(array, array.View({}), begin, end));
  for (uint32_t row = begin; !block.row_lines.empty() && row < end; ++row) {
    slice.row_lines.push_back(block.row_lines[row] - block.row_lines[begin]);
  }
  return slice;
}

}  // namespace

TorchTree::TorchTree(const TableColumns& nodes)
    : ids_(ReadKeys(nodes, kId, KeyType::kText, numbers_)),
      levels_(ids_.key_count()),
      parents_(ids_.key_count(), kNoIndex) {
  const uint32_t placeholder = numbers_.Find(BytesOf(kPlaceholder));
  for (const TableBlock& block : nodes.table->blocks()) {
    const Leaves leaves = ScalarsOf(nodes, kLevel, block);
    for (uint32_t at = 0; at < block.rows; ++at) {
      const uint32_t row = block.start + at;
      const uint32_t key = ids_.rows[row];
      Integer level;
      if (ReadInteger(ValueAt(leaves, at), DecimalMark::kPoint, level) != Outcome::kOk ||
          (level.negative ? level.magnitude != 1 || key != placeholder || key == kNoIndex
                          : level.magnitude >= nodes.table->rows())) {
        RefuseRow(
            row, kLevel,
            QuoteCell(nodes, kLevel, row) + " is not a level. A node's first attribute must be its level, from 0.");
      }
      if (key != kNoIndex) levels_[key] = level.negative ? kPlaceholderLevel : static_cast<int32_t>(level.magnitude);
    }
  }
}

void TorchTree::ReadEdges(const TableColumns& edges) {
  const KeyColumn from = ReadKeys(edges, kFrom, KeyType::kText, numbers_);
  const KeyColumn to = ReadKeys(edges, kTo, KeyType::kText, numbers_);
  const std::vector<uint32_t> kept = EdgesBetweenNodes(from, to);
  const bool is_downward =
      kept.size() < from.rows.size() || (!kept.empty() && levels_[from.rows[kept[0]]] < levels_[to.rows[kept[0]]]);
  if (!is_downward) return LinkUpward(from, to, kept);
  for (const uint32_t edge : kept) Link(edge, to.rows[edge], from.rows[edge]);
}

std::vector<uint32_t> TorchTree::EdgesBetweenNodes(const KeyColumn& from, const KeyColumn& to) const {
  const auto is_node = [&](uint32_t key) { return key < levels_.size() && levels_[key] != kPlaceholderLevel; };
  const uint32_t placeholder = numbers_.Find(BytesOf(kPlaceholder));
  const bool has_placeholder = placeholder != kNoIndex && !is_node(placeholder);
  std::vector<uint32_t> kept;
  for (uint32_t edge = 0; edge < from.rows.size(); ++edge) {
    if (has_placeholder && from.rows[edge] == placeholder) continue;
    for (const EdgeInput input : {kFrom, kTo}) {
      const uint32_t key = (input == kFrom ? from : to).rows[edge];
      if (is_node(key)) continue;
      RefuseRow(edge, input, "the node table has no node " + ids_.Quote(key) + ". Add the node, or remove the edge.");
    }
    kept.push_back(edge);
  }
  return kept;
}

void TorchTree::Link(uint32_t edge, uint32_t child, uint32_t parent) {
  const uint32_t known = std::exchange(parents_[child], parent);
  if (known != kNoIndex && known != parent) RefuseTwo(edge, child, "parents", known, parent);
}

// Taken from the deepest ancestors up, each of a leaf's edges names the parent of the ancestor before.
void TorchTree::LinkUpward(const KeyColumn& from, const KeyColumn& to, const std::vector<uint32_t>& edges) {
  int32_t deepest = 0;
  for (const int32_t level : levels_) deepest = std::max(deepest, level);
  std::vector<uint32_t> highest(levels_.size());
  std::iota(highest.begin(), highest.end(), 0);
  const auto height_of = [&](uint32_t edge) { return deepest - levels_[to.rows[edge]]; };
  for (const uint32_t edge : CountingSort(edges, deepest + 1, height_of)) {
    const uint32_t leaf = from.rows[edge];
    const uint32_t ancestor = to.rows[edge];
    const uint32_t child = std::exchange(highest[leaf], ancestor);
    if (child != leaf && child == ancestor) continue;
    if (child != leaf && levels_[child] == levels_[ancestor]) {
      RefuseTwo(edge, leaf, "ancestors on one level", child, ancestor);
    }
    Link(edge, child, ancestor);
  }
  // These edges leave the root out.
  const auto root = std::find(levels_.begin(), levels_.end(), 0);
  for (size_t key = 0; root != levels_.end() && key < levels_.size(); ++key) {
    if (parents_[key] == kNoIndex && levels_[key] == 1) parents_[key] = root - levels_.begin();
  }
}

void TorchTree::RefuseTwo(uint32_t edge, uint32_t node, const char* kin, uint32_t first, uint32_t second) const {
  Error error(ErrorCode::kBadData, "node " + ids_.Quote(node) + " has two " + kin + ", " + ids_.Quote(first) + " and " +
                                       ids_.Quote(second) + ". Keep one of them.");
  error.row = edge;
  throw std::move(error);
}

void TorchTree::AddParents(Table& nodes) const {
  for (TableBlock& taken : nodes.TakeBlocks()) {
    TableBlock block = std::move(taken);
    const uint32_t* keys = &ids_.rows[block.start];
    block.columns.push_back(TextArray("u", block.rows, [&](uint32_t row, KeyBuffer& buffer) {
      return keys[row] == kNoIndex ? Bytes{} : ids_.KeyAt(parents_[keys[row]], buffer);
    }));
    for (uint32_t begin = 0, end = 0; end <= block.rows; ++end) {
      if (end < block.rows && (keys[end] == kNoIndex || levels_[keys[end]] != kPlaceholderLevel)) continue;
      if (begin < end) nodes.Append(SliceOf(block, begin, end));
      begin = end + 1;
    }
  }
}

}  // namespace serrate
