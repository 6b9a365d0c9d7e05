#include "pipeline/build_catalog.h"

#include <algorithm>
#include <cstring>

#include "core/thread_pool.h"
#include "pipeline/row_hashes.h"
#include "table/table_cells.h"

namespace serrate {
namespace {

/// A row of an encoded column. A level that the column lacks counts as lists of one.
struct EncodedRow {
  const Column& column;
  uint32_t row;

  uint32_t steps() const { return column.levels[0].At(row + 1) - column.levels[0].At(row); }
  size_t LeafAt(uint32_t step) const {
    return size_t{column.levels[1].At(column.levels[0].At(row) + step)} * column.width;
  }
  size_t leaves() const { return LeafAt(steps()) - LeafAt(0); }

  bool HasSame(Leaves Column::*member, const EncodedRow& other) const {
    const size_t leaf_bytes = SizeOf((column.*member).type);
    return leaf_bytes == 0 ||
           std::memcmp((column.*member).data + LeafAt(0) * leaf_bytes,
                       (other.column.*member).data + other.LeafAt(0) * leaf_bytes, leaves() * leaf_bytes) == 0;
  }

  bool operator==(const EncodedRow& other) const {
    if (steps() != other.steps()) return false;
    for (uint32_t step = 1; step <= steps(); ++step) {
      if (LeafAt(step) - LeafAt(0) != other.LeafAt(step) - other.LeafAt(0)) return false;
    }
    return HasSame(&Column::leaves, other) && HasSame(&Column::weights, other);
  }
};

void CheckRepeatsAgree(const Plan& plan, std::span<const Slice> slices, const ItemIndex& index,
                       const EncodedChunk& items) {
  uint32_t number = 0;
  for (const Slice& slice : slices) {
    for (uint32_t row = slice.begin; row < slice.end; ++row, ++number) {
      const uint32_t item = index.items_of_rows[number];
      for (size_t output = 0; index.first_rows[item] != number && output < plan.outputs.size(); ++output) {
        if (EncodedRow{slice.chunk->columns[output], row} == EncodedRow{items.columns[output], item}) continue;
        KeyBuffer buffer;
        RefuseRow(number, plan.InputOf(output),
                  DescribeConflict(index.keys->KeyAt(item, buffer), index.first_rows[item]));
      }
    }
  }
}

std::shared_ptr<const EncodedChunk> EncodeItems(const Engine& engine, const EncodedChunk& null_row,
                                                const TableColumns& source, const ItemIndex& index, uint32_t threads) {
  const std::span<const TableBlock> blocks = source.table->blocks();
  std::vector<Slice> slices(blocks.size());
  ParallelFor(threads, blocks.size(), [&](size_t at) {
    try {
      Chunk chunk = source.ChunkOf(blocks[at]);
      Arena arena(MakeHostMemory());
      if (engine.reads_row_hashes()) AppendRowHashes(chunk, "", blocks[at].start, arena);
      const EncodedRows encoded = engine.Encode(chunk);
      if (!encoded.errors.empty()) throw Error(encoded.errors[0]);
      slices[at] = {encoded.chunk, 0, encoded.rows};
    } catch (Error& error) {
      if (error.row) *error.row += blocks[at].start;
      throw;
    }
  });
  // A null would make lists of a column that has one id an item, so only those that are masked get it.
  const auto last = std::make_shared<EncodedChunk>(MakeHostMemory());
  const Plan& plan = engine.cpu.program->plan();
  for (size_t output = 0; output < plan.outputs.size(); ++output) {
    last->columns.push_back(
        (plan.outputs[output].null_column == kNoIndex ? *slices[0].chunk : null_row).columns[output]);
  }
  slices.push_back({last, 0, 1});
  std::vector<uint32_t> order = index.first_rows;
  order.push_back(static_cast<uint32_t>(index.items_of_rows.size()));
  auto items = engine.cpu.backend->Gather(slices, order);
  CheckRepeatsAgree(plan, std::span(slices).first(blocks.size()), index, *items);
  return items;
}

}  // namespace

EncodedRows EncodeNulls(const Engine& engine) {
  Chunk chunk{.rows = 1};
  chunk.columns.resize(engine.cpu.program->plan().input_count, {.rows = 1, .leaves = {.count = 1, .entry_count = 1}});
  return engine.Encode(chunk);
}

std::shared_ptr<Catalog> BuildCatalog(const Engine& engine, const EncodedChunk& null_row, const TableColumns& source,
                                      const ItemIndex& index, std::span<const double> weights, uint32_t threads) {
  auto catalog = std::make_shared<Catalog>(Catalog{.rows = EncodeItems(engine, null_row, source, index, threads),
                                                   .weights = ItemWeights(index.size(), weights),
                                                   .parents = index.parents,
                                                   .level_starts = index.level_starts});
  for (const Column& column : catalog->rows->columns) {
    size_t fewest = kMaxItems;
    for (uint32_t item = 0; item < index.size(); ++item) fewest = std::min(fewest, EncodedRow{column, item}.leaves());
    catalog->fewest_leaves.push_back(static_cast<uint32_t>(fewest));
  }
  const WeightsView view = catalog->weights.View();
  for (size_t level = 0; level + 1 < index.level_starts.size(); ++level) {
    uint32_t& drawable = catalog->drawable_nodes.emplace_back();
    for (uint32_t node = index.level_starts[level]; node < index.level_starts[level + 1]; ++node) {
      drawable += view.Of(node) > 0 ? 1 : 0;
    }
  }
  return catalog;
}

}  // namespace serrate
