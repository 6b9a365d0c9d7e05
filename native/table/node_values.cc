#include "table/node_values.h"

#include <algorithm>
#include <vector>

#include "core/thread_pool.h"
#include "table/sort_keys.h"

namespace serrate {
namespace {

/// Each key's place among the keys of a column of numbers. In any other column all are 0.
std::vector<uint32_t> RanksOf(const KeyColumn& column, bool has_floats, uint32_t threads) {
  std::vector<uint32_t> order;
  if (has_floats) {
    order = SortByFloats(column, threads);
  } else if (const auto integers = IntegersOf(column)) {
    order = SortByIntegers(column, *integers, threads);
  }
  std::vector<uint32_t> ranks(column.key_count());
  for (uint32_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

/// The first of the node's items that has its most frequent key, or kNoIndex. `counts` is all 0 before and after.
uint32_t MostFrequentItem(TreeShape::Node node, const uint32_t* keys, const uint32_t* ranks, uint32_t* counts) {
  const uint32_t first_key = keys[node.begin];
  if (std::all_of(keys + node.begin, keys + node.end, [&](uint32_t key) { return key == first_key; })) {
    return first_key == kNoIndex ? kNoIndex : node.begin;
  }
  for (uint32_t item = node.begin; item < node.end; ++item) {
    if (keys[item] != kNoIndex) ++counts[keys[item]];
  }
  uint32_t best = kNoIndex;
  uint32_t most = 0;
  for (uint32_t item = node.begin; item < node.end; ++item) {
    const uint32_t key = keys[item];
    if (key == kNoIndex) continue;
    const uint32_t count = std::exchange(counts[key], 0);
    if (count > most || (count == most && ranks[key] < ranks[keys[best]])) {
      best = item;
      most = count;
    }
  }
  return best;
}

int64_t DivideToEven(Int128 sum, uint32_t count) {
  if (count <= 1) return static_cast<int64_t>(sum);
  const Int128 magnitude = sum < 0 ? -sum : sum;
  Int128 quotient = magnitude / count;
  const Int128 twice_left = 2 * (magnitude - quotient * count);
  if (twice_left > count || (twice_left == count && quotient % 2 == 1)) ++quotient;
  return static_cast<int64_t>(sum < 0 ? -quotient : quotient);
}

}  // namespace

Array NodeValues::Modes(const TableColumns& source, uint32_t input, const KeyColumn& column) const {
  const std::span<const TableBlock> blocks = source.table->blocks();
  const auto array_of = [&](const TableBlock& block) -> const Array& { return block.columns[source.columns[input]]; };
  const auto is_float = [&](const TableBlock& block) { return array_of(block).format.find_first_of("efg") == 0; };
  const std::vector<uint32_t> ranks = RanksOf(column, std::all_of(blocks.begin(), blocks.end(), is_float), threads);
  std::vector<uint32_t> keys(item_rows.size());
  for (size_t item = 0; item < keys.size(); ++item) keys[item] = column.rows[item_rows[item]];
  std::vector<uint32_t> items(shape.size());
  ParallelFor(threads, shape.level_count(), [&](size_t level) {
    std::vector<uint32_t> counts(column.key_count());
    for (uint32_t node = shape.level_starts[level]; node < shape.level_starts[level + 1]; ++node) {
      items[node] = MostFrequentItem(shape.nodes[node], keys.data(), ranks.data(), counts.data());
    }
  });

  const Array& type = array_of(blocks[0]);
  const bool has_one_type =
      std::all_of(blocks.begin(), blocks.end(), [&](const auto& block) { return array_of(block).HasSameType(type); });
  if (has_one_type && type.leaf_type() == LeafType::kNull) return {.format = type.format, .length = shape.size()};
  Array modes;
  if (const size_t size_bytes = SizeOf(type.leaf_type()); has_one_type && size_bytes > 0) {
    std::vector<uint8_t> values;
    values.reserve(source.table->rows() * size_bytes);
    for (const TableBlock& block : blocks) {
      values.insert(values.end(), array_of(block).data.begin(), array_of(block).data.end());
    }
    modes = NumberArray(type.format, shape.size());
    for (uint32_t node = 0; node < shape.size(); ++node) {
      if (items[node] == kNoIndex) continue;
      std::memcpy(&modes.data[node * size_bytes], &values[item_rows[items[node]] * size_bytes], size_bytes);
    }
  } else {
    modes = TextArray(has_one_type ? type.format : "u", shape.size(), [&](uint32_t node, KeyBuffer& buffer) {
      return items[node] == kNoIndex ? Bytes{} : column.KeyAt(keys[items[node]], buffer);
    });
  }
  modes.MarkNulls([&](uint32_t node) { return items[node] != kNoIndex; });
  return modes;
}

Array NodeValues::Means(const NumberColumn& column) const {
  const size_t item_count = item_rows.size();
  std::vector<uint32_t> present_before(item_count + 1);
  for (size_t item = 0; item < item_count; ++item) {
    present_before[item + 1] = present_before[item] + column.is_present[item_rows[item]];
  }
  const auto count_of = [&](uint32_t node) {
    return present_before[shape.nodes[node].end] - present_before[shape.nodes[node].begin];
  };
  Array means = NumberArray(column.has_integers ? "l" : "g", shape.size());
  means.MarkNulls([&](uint32_t node) { return count_of(node) > 0; });
  if (column.has_integers) {
    std::vector<Int128> sums(item_count + 1);
    for (size_t item = 0; item < item_count; ++item) sums[item + 1] = sums[item] + column.IntegerAt(item_rows[item]);
    for (uint32_t node = 0; node < shape.size(); ++node) {
      means.As<int64_t>()[node] =
          DivideToEven(sums[shape.nodes[node].end] - sums[shape.nodes[node].begin], count_of(node));
    }
    return means;
  }
  // Each node adds up its children from the last to the first. Another order would round otherwise.
  auto* sums = means.As<double>();
  for (uint32_t node = shape.first_leaf; node < shape.size(); ++node) {
    sums[node] = column.RealAt(item_rows[shape.nodes[node].begin]);
  }
  for (uint32_t node = shape.size(); node-- > 0;) {
    if (node > 0) sums[shape.nodes[node].parent] += sums[node];
    sums[node] /= std::max(count_of(node), 1U);
  }
  return means;
}

}  // namespace serrate
