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
  return size - OpenRows();
}

void BatchCutter::Add(EncodedRows rows) {
  if (rows.rows > 0) runs_.push_back(std::move(rows));
}

std::optional<CutBatch> BatchCutter::Take(bool is_last) {
  while (Room() > 0 && !runs_.empty()) {
    const EncodedRows& run = runs_.front();
    const uint32_t next_bad = passed_bad_rows_ < run.bad_rows.size() ? run.bad_rows[passed_bad_rows_] : run.rows;
    const auto taken = static_cast<uint32_t>(std::min<uint64_t>(next_bad - row_, Room()));
    if (taken == 0) {
      ++passed_bad_rows_;
    } else {
      Append(open_.slices, run.SliceOf(row_, row_ + taken));
    }
    open_.rows += taken;
    open_.source_rows += std::max(taken, 1U);
    row_ += std::max(taken, 1U);
    if (row_ < run.rows) continue;
    runs_.pop_front();
    passed_bad_rows_ = row_ = 0;
  }
  if (Room() > 0 && !(is_last && OpenRows() > 0)) return std::nullopt;
  ++closed_batches_;
  return std::exchange(open_, {});
}

}  // namespace serrate
