#include "pipeline/batch_cutter.h"

#include <algorithm>
#include <utility>

namespace serrate {

uint64_t BatchCutter::Room() const {
  uint64_t size = schedule_.batch_rows;
  if (closed_batches_ >= schedule_.full_batches &&
      closed_batches_ - schedule_.full_batches < schedule_.last_rows.size()) {
    size = schedule_.last_rows[closed_batches_ - schedule_.full_batches];
  }
  return size - (schedule_.counts_bad_rows ? open_.source_rows : open_.rows);
}

void BatchCutter::CloseIfFull() {
  for (; Room() == 0; ++closed_batches_) batches_.push_back(std::exchange(open_, {}));
}

void BatchCutter::Add(const EncodedRows& rows) {
  auto bad = rows.bad_rows.begin();
  for (uint32_t row = 0; row < rows.rows; CloseIfFull()) {
    const uint32_t next_bad = bad == rows.bad_rows.end() ? rows.rows : *bad;
    if (row == next_bad) {
      ++bad;
      ++row;
      ++open_.source_rows;
      continue;
    }
    const auto taken = static_cast<uint32_t>(std::min<uint64_t>(next_bad - row, Room()));
    Append(open_.slices, rows.SliceOf(row, row + taken));
    open_.rows += taken;
    open_.source_rows += taken;
    row += taken;
  }
}

void BatchCutter::Finish() {
  if ((schedule_.counts_bad_rows ? open_.source_rows : open_.rows) > 0) batches_.push_back(std::exchange(open_, {}));
}

}  // namespace serrate
