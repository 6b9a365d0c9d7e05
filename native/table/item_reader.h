#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "formats/split_reader.h"
#include "table/item_index.h"
#include "table/table.h"

namespace serrate {

/// Gives a pipeline the first row of each item of a table, uncopied. A ticket is a block.
class ItemReader final : public SplitReader {
 public:
  ItemReader(TableColumns source, std::shared_ptr<const ItemIndex> index)
      : source_(std::move(source)), index_(std::move(index)) {}

  State Poll() override { return claimed_ < source_.table->blocks().size() ? State::kReady : State::kExhausted; }
  void Claim() override { ++claimed_; }

  Chunk Read(uint64_t ticket, Workspace& /*workspace*/, const std::function<void()>& /*on_ready*/) override {
    const TableBlock& block = source_.table->blocks()[ticket];
    Chunk chunk = source_.ChunkOf(block);
    if (index_->size() == source_.table->rows()) return chunk;
    std::vector<uint32_t>& wanted = chunk.wanted_rows.emplace();
    for (uint32_t row = 0; row < block.rows; ++row) {
      if (index_->first_rows[index_->items_of_rows[block.start + row]] == block.start + row) wanted.push_back(row);
    }
    return chunk;
  }

 private:
  const TableColumns source_;
  const std::shared_ptr<const ItemIndex> index_;
  /// Under the pipeline's lock.
  size_t claimed_ = 0;
};

}  // namespace serrate
