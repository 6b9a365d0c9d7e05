#include "formats/constant_columns.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/executor.h"
#include "formats/arrow/packed_rows.h"
#include "formats/text/cells.h"

namespace serrate {
namespace {

/// A null is packed alike whatever its type.
std::string Packed(const std::string& text) {
  const std::array<uint32_t, 2> offsets = {0, CheckItemCount(text.size())};
  const ArrowArray cell{.format = text.empty() ? "n" : "u",
                        .length = 1,
                        .buffers = {{reinterpret_cast<const uint8_t*>(offsets.data()), sizeof(offsets)},
                                    {BytesOf(text).data, text.size()}}};
  Arena arena(MakeHostMemory());
  return std::string(TextOf(PackRows(cell, 0, 1, arena).TextAt(0)));
}

/// The copies lie end to end, as Arrow's text does, so that a GPU can join the chunks of different files.
Column Repeated(const std::string& text, uint32_t rows, Arena& arena) {
  Column column{.rows = rows, .leaves = {.count = rows, .entry_count = rows}};
  if (text.empty() || rows == 0) return column;
  const uint32_t size_bytes = CheckItemCount(uint64_t{rows} * text.size());
  auto* data = arena.Allocate<uint8_t>(size_bytes);
  std::copy(text.begin(), text.end(), data);
  for (size_t filled = text.size(); filled < size_bytes; filled *= 2) {
    std::copy_n(data, std::min<size_t>(filled, size_bytes - filled), data + filled);
  }
  auto* offsets = arena.Allocate<uint32_t>(rows + 1);
  for (uint32_t row = 0; row <= rows; ++row) offsets[row] = static_cast<uint32_t>(row * text.size());
  column.leaves.type = LeafType::kText;
  column.leaves.data = data;
  column.leaves.begins = offsets;
  column.leaves.ends = offsets + 1;
  column.leaves.end_byte = size_bytes;
  return column;
}

class ReaderWithConstants final : public SplitReader {
 public:
  ReaderWithConstants(std::shared_ptr<SplitReader> reader, std::vector<ConstantColumn> constants)
      : reader_(std::move(reader)), constants_(std::move(constants)) {
    for (ConstantColumn& constant : constants_) {
      if (constant.is_packed) constant.text = Packed(constant.text);
    }
  }

  State Poll() override { return reader_->Poll(); }
  void Claim() override { reader_->Claim(); }

  Chunk Read(uint64_t ticket, Workspace& workspace, const std::function<void()>& on_ready) override {
    Chunk chunk;
    try {
      chunk = reader_->Read(ticket, workspace, on_ready);
    } catch (Error& error) {
      Renumber(error);
      throw;
    }
    FindCells(chunk);
    if (chunk.failure) Renumber(*chunk.failure);
    Insert(chunk.columns, [&](const std::string& text) { return Repeated(text, chunk.rows, workspace.arena); });
    if (chunk.batch) {
      // A table takes its columns' types from the batch.
      const auto batch = std::make_shared<ArrowBatch>(*chunk.batch);
      batch->lease = chunk.batch;
      Insert(batch->columns, [](const std::string& text) { return ArrowArray{.format = text.empty() ? "n" : "u"}; });
      chunk.batch = batch;
    }
    return chunk;
  }

 private:
  /// A chunk of no rows may have no columns either.
  template <class Item, class Make>
  void Insert(std::vector<Item>& items, const Make& make) const {
    std::vector<Item> all;
    auto next = items.begin();
    for (const ConstantColumn& constant : constants_) {
      while (all.size() < constant.place && next != items.end()) all.push_back(std::move(*next++));
      all.push_back(make(constant.text));
    }
    std::move(next, items.end(), std::back_inserter(all));
    items = std::move(all);
  }

  /// From the reader's inputs to the plan's.
  void Renumber(Error& error) const {
    for (const ConstantColumn& constant : constants_) {
      if (error.input && *error.input >= constant.place) ++*error.input;
    }
  }

  const std::shared_ptr<SplitReader> reader_;
  std::vector<ConstantColumn> constants_;
};

}  // namespace

std::shared_ptr<SplitReader> AddConstantColumns(std::shared_ptr<SplitReader> reader,
                                                std::vector<ConstantColumn> columns) {
  return std::make_shared<ReaderWithConstants>(std::move(reader), std::move(columns));
}

}  // namespace serrate
