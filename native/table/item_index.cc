#include "table/item_index.h"

#include "table/key_numbers.h"
#include "table/table_cells.h"
#include "table/tree_order.h"

namespace serrate {
namespace {

void ReadParents(const TableColumns& source, const ItemColumns& columns, const KeyNumbers& numbers, ItemIndex& index) {
  index.parents.resize(index.size());
  ForEachRow(source, [&](const TableRow& row) {
    KeyBuffer buffer;
    const Bytes key = row.OptionalKey(columns.parent, columns.key_type, buffer);
    const uint32_t parent = key.size == 0 ? kNoIndex : numbers.Find(key);
    if (key.size > 0 && parent == kNoIndex) {
      row.Refuse(columns.parent, "the parent " + Quoted(TextOf(key)) + " is not in the tree. Add a row for it.");
    }
    const uint32_t node = index.items_of_rows[row.number()];
    if (index.first_rows[node] == row.number()) index.parents[node] = parent;
    if (index.parents[node] != parent) {
      row.Refuse(columns.parent, DescribeConflict(index.keys->KeyAt(node, buffer), index.first_rows[node]));
    }
  });
}

void CheckStatedLevels(const TableColumns& source, uint32_t input, const ItemIndex& index) {
  ForEachRow(source, [&](const TableRow& row) {
    const uint32_t node = index.items_of_rows[row.number()];
    const uint32_t level = LevelOf(index, node);
    if (row.Number(input) == level) return;
    KeyBuffer buffer;
    row.Refuse(input, "the parents of node " + Quoted(TextOf(index.keys->KeyAt(node, buffer))) + " put it on level " +
                          std::to_string(level) + ", counting the root as 0. Correct its level, or its parent.");
  });
}

}  // namespace

ItemIndex IndexItems(const TableColumns& source, const ItemColumns& columns) {
  KeyNumbers numbers;
  ItemIndex index{.keys = numbers.keys()};
  index.items_of_rows.reserve(source.table->rows());
  ForEachRow(source, [&](const TableRow& row) {
    KeyBuffer buffer;
    const Bytes key = row.Key(ItemColumns::kId, columns.key_type, buffer);
    const uint32_t item = index.items_of_rows.emplace_back(numbers.Add(key));
    if (item == index.size()) index.first_rows.push_back(row.number());
    if (columns.weight == kNoIndex) return;
    const double weight = row.Weight(columns.weight);
    if (item == index.weights.size()) index.weights.push_back(weight);
    if (index.weights[item] != weight) row.Refuse(columns.weight, DescribeConflict(key, index.first_rows[item]));
  });
  if (index.size() == 0) {
    throw Error(ErrorCode::kBadData, "the table has no rows, so there is nothing to draw. Check its source.");
  }
  if (columns.parent == kNoIndex) return index;
  ReadParents(source, columns, numbers, index);
  OrderByLevel(index, columns.parent);
  if (columns.level != kNoIndex) CheckStatedLevels(source, columns.level, index);
  return index;
}

}  // namespace serrate
