#include "table/build_tree.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/thread_pool.h"
#include "table/counting_sort.h"
#include "table/node_values.h"
#include "table/sort_keys.h"
#include "table/table_cells.h"

namespace serrate {
namespace {

enum Input : uint8_t { kId, kCategory };

constexpr std::string_view kInnerPrefix = "nonleaf#";

Array LevelsOf(const TreeShape& shape) {
  Array levels = NumberArray("i", shape.size());
  auto* first = levels.As<uint32_t>();
  for (uint32_t level = 0; level < shape.level_count(); ++level) {
    std::fill(first + shape.level_starts[level], first + shape.level_starts[level + 1], level);
  }
  return levels;
}

Array CodesOf(const TreeShape& shape) {
  Array codes = NumberArray("l", shape.size());
  for (uint32_t node = 0; node < shape.size(); ++node) codes.As<int64_t>()[node] = shape.CodeOf(node);
  return codes;
}

class TreeBuilder {
 public:
  TreeBuilder(const TableColumns& source, const TreeOptions& options)
      : source_(source),
        options_(options),
        keyed_(1 + options.attribute_count),
        numeric_(source.columns.size() - keyed_.size()) {}

  BuiltTree Build() {
    ReadColumns();
    FindFirstRows();
    CheckIds();
    integers_ = IntegersOf(ids());
    const TreeShape shape(ids().key_count(), options_.fan_out);
    integers_ ? CheckRoomForInnerIds(shape) : CheckInnerIdsAreFree(shape);
    SortItems();

    TableBlock block{.rows = shape.size(), .columns = std::vector<Array>(source_.columns.size())};
    ParallelFor(options_.threads, block.columns.size(), [&](size_t at) { block.columns[at] = NodeColumn(shape, at); });
    // The peak of memory is lower where the last columns are made without what only the first needed.
    keyed_.resize(1);
    numeric_.clear();
    block.columns.push_back(LevelsOf(shape));
    block.columns.push_back(IdsOf(shape, [&](uint32_t node) { return shape.nodes[node].parent; }));
    block.columns.push_back(CodesOf(shape));
    BuiltTree tree{std::make_shared<Table>(), shape.level_count(), ids().key_count()};
    tree.nodes->Append(std::move(block));
    return tree;
  }

 private:
  const KeyColumn& ids() const { return keyed_[kId]; }
  const std::string& IdFormatOf(const TableBlock& block) const { return block.columns[source_.columns[kId]].format; }

  void ReadColumns() {
    ParallelFor(options_.threads, source_.columns.size(), [&](size_t input) {
      if (input >= keyed_.size()) {
        numeric_[input - keyed_.size()] = ReadNumbers(source_, input, options_.threads);
        return;
      }
      KeyNumbers numbers;
      keyed_[input] = ReadKeys(source_, input, input == kId ? options_.key_type : KeyType::kText, numbers);
    });
  }

  /// An id's other rows must agree with its first.
  void FindFirstRows() {
    first_rows_.reserve(ids().key_count());
    for (uint32_t row = 0; row < ids().rows.size(); ++row) {
      const uint32_t key = ids().rows[row];
      if (key == kNoIndex) RefuseRow(row, kId, "the id is missing. Fill it in, or remove the row.");
      if (key == first_rows_.size()) first_rows_.push_back(row);
      const uint32_t first = first_rows_[key];
      for (uint32_t input = kCategory; first != row && input < source_.columns.size(); ++input) {
        const bool agrees = input < keyed_.size() ? keyed_[input].rows[first] == keyed_[input].rows[row]
                                                  : numeric_[input - keyed_.size()].AreEqual(first, row);
        if (!agrees) RefuseConflict(input, first, row);
      }
    }
  }

  [[noreturn]] void RefuseConflict(uint32_t input, uint32_t first, uint32_t row) const {
    const RowPlace earlier = source_.table->PlaceOf(first);
    std::string where = earlier.LineOrRow();
    if (earlier.file != source_.table->PlaceOf(row).file) where += " of " + earlier.file;
    RefuseRow(row, input,
              "item " + ids().Quote(ids().rows[row]) + " has " + QuoteCell(source_, input, row) + " here, and " +
                  QuoteCell(source_, input, first) + " in " + where +
                  ". Keep one of the rows, or leave the column out.");
  }

  [[noreturn]] void RefuseId(uint32_t key, const std::string& problem) const {
    RefuseRow(first_rows_[key], kId, "the id " + ids().Quote(key) + " " + problem);
  }

  /// A float is an id only where nothing can have been rounded away.
  void CheckIds() const {
    if (ids().key_count() < 2) {
      Error error(ErrorCode::kBadData, std::string("a tree needs at least 2 items, and there ") +
                                           (ids().key_count() == 1 ? "is 1" : "are 0") + ". Check the source.");
      error.input = kId;
      throw std::move(error);
    }
    for (const TableBlock& block : source_.table->blocks()) {
      const Leaves leaves = ScalarsOf(source_, kId, block);
      for (uint32_t row = 0; row < block.rows; ++row) {
        const Value id = ValueAt(leaves, row);
        if (id.kind != Value::kReal) break;
        Integer integer;
        if (ReadInteger(id, {}, integer) == Outcome::kOk && integer.magnitude >> id.exact_bits == 0) continue;
        RefuseId(ids().rows[block.start + row], "is a float that is no exact integer. Store ids as integers or text.");
      }
    }
  }

  void CheckRoomForInnerIds(const TreeShape& shape) {
    largest_id_ = *std::max_element(integers_->begin(), integers_->end());
    for (uint32_t key = 0; key < integers_->size(); ++key) {
      const Int128 id = (*integers_)[key];
      if (FitsInt64(id) && (id != largest_id_ || FitsInt64(id + shape.first_leaf))) continue;
      RefuseId(key,
               "overflows int64, or leaves no room in it for the inner nodes. Renumber the items, or make the ids text "
               "by putting a letter before them.");
    }
  }

  void CheckInnerIdsAreFree(const TreeShape& shape) const {
    for (uint32_t key = 0; key < ids().key_count(); ++key) {
      KeyBuffer buffer;
      const std::string_view id = TextOf(ids().KeyAt(key, buffer));
      if (!id.starts_with(kInnerPrefix)) continue;
      const Int128 code = ParseShortestInteger(BytesOf(id.substr(kInnerPrefix.size()))).value_or(-1);
      if (code >= 0 && code < shape.first_leaf) RefuseId(key, "is also that of an inner node. Rename the item.");
    }
  }

  /// By category, as text with a missing one first, and then by id.
  void SortItems() {
    const KeyColumn& category = keyed_[kCategory];
    std::vector<uint32_t> ranks(category.key_count());
    uint32_t rank = 0;
    for (const uint32_t key : SortByBytes(category, options_.threads)) ranks[key] = ++rank;
    const std::vector<uint32_t> by_id =
        integers_ ? SortByIntegers(ids(), *integers_, options_.threads) : SortByBytes(ids(), options_.threads);
    item_keys_ = CountingSort(by_id, rank + 1, [&](uint32_t id) {
      const uint32_t key = category.rows[first_rows_[id]];
      return key == kNoIndex ? 0 : ranks[key];
    });
    item_rows_.resize(item_keys_.size());
    for (size_t item = 0; item < item_keys_.size(); ++item) item_rows_[item] = first_rows_[item_keys_[item]];
  }

  Array NodeColumn(const TreeShape& shape, size_t column) const {
    const NodeValues values{shape, item_rows_, options_.threads};
    if (column == kId) return IdsOf(shape, [](uint32_t node) { return node; });
    if (column < keyed_.size()) return values.Modes(source_, column, keyed_[column]);
    return values.Means(numeric_[column - keyed_.size()]);
  }

  /// For each node, the id of the node that `choose` gives for it; null for kNoIndex.
  template <class Choose>
  Array IdsOf(const TreeShape& shape, const Choose& choose) const {
    const auto key_of = [&](uint32_t leaf) { return item_keys_[shape.size() - 1 - leaf]; };
    Array array;
    if (integers_) {
      array = NumberArray("l", shape.size());
      for (uint32_t at = 0; at < shape.size(); ++at) {
        const uint32_t node = choose(at);
        if (node == kNoIndex) continue;
        const Int128 id = node < shape.first_leaf ? largest_id_ + node + 1 : (*integers_)[key_of(node)];
        array.As<int64_t>()[at] = static_cast<int64_t>(id);
      }
    } else {
      const std::span<const TableBlock> blocks = source_.table->blocks();
      const auto is_binary = [&](const TableBlock& block) { return IdFormatOf(block) == "z"; };
      const auto id_at = [&](uint32_t at, KeyBuffer& buffer) -> Bytes {
        const uint32_t node = choose(at);
        if (node >= shape.first_leaf) return node == kNoIndex ? Bytes{} : ids().KeyAt(key_of(node), buffer);
        // The digits end the buffer, and leave room before them.
        const auto size = static_cast<uint32_t>(FormatInteger({node}, buffer).size + kInnerPrefix.size());
        uint8_t* id = buffer.data() + buffer.size() - size;
        std::memcpy(id, kInnerPrefix.data(), kInnerPrefix.size());
        return {id, size};
      };
      array = TextArray(std::any_of(blocks.begin(), blocks.end(), is_binary) ? "z" : "u", shape.size(), id_at);
    }
    array.MarkNulls([&](uint32_t at) { return choose(at) != kNoIndex; });
    return array;
  }

  const TableColumns& source_;
  const TreeOptions& options_;
  /// The ids and the attributes.
  std::vector<KeyColumn> keyed_;
  std::vector<NumberColumn> numeric_;
  /// For each id's key. The second is absent where the ids are text.
  std::vector<uint32_t> first_rows_;
  std::optional<std::vector<Int128>> integers_;
  Int128 largest_id_ = 0;
  /// For each item, in their sorted order.
  std::vector<uint32_t> item_keys_;
  std::vector<uint32_t> item_rows_;
};

}  // namespace

BuiltTree BuildTree(const TableColumns& items, const TreeOptions& options) {
  return TreeBuilder(items, options).Build();
}

}  // namespace serrate
