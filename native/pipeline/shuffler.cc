#include "pipeline/shuffler.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/executor.h"

namespace serrate {

Shuffler::Shuffler(ShuffleOptions options, std::shared_ptr<Backend> backend)
    : window_rows_(options.window_rows),
      key_(options.key),
      backend_(std::move(backend)),
      open_{.number = options.first_window, .order = std::move(options.first_order)} {}

uint32_t Shuffler::Room() const {
  return (open_.order.empty() ? window_rows_ : static_cast<uint32_t>(open_.order.size())) - open_.rows;
}

void Shuffler::Add(const EncodedRows& rows) {
  auto bad = rows.bad_rows.begin();
  for (uint32_t row = 0; row < rows.rows;) {
    const uint32_t end = row + std::min(rows.rows - row, Room());
    for (; bad != rows.bad_rows.end() && *bad < end; ++bad) open_.bad_rows.push_back(open_.rows + *bad - row);
    Append(open_.slices, rows.SliceOf(row, end));
    open_.rows += end - row;
    row = end;
    if (Room() == 0) Finish();
  }
}

void Shuffler::Finish() {
  if (open_.rows == 0) return;
  const uint64_t next = open_.number + 1;
  unstarted_.push_back(std::exchange(open_, {.number = next}));
  windows_.emplace_back();
}

bool Shuffler::HasTask() const { return !is_abandoned_ && !unstarted_.empty(); }

Sink::Task Shuffler::TakeTask() {
  std::optional<EncodedRows>* slot = &windows_[windows_.size() - unstarted_.size()];
  Window window = std::move(unstarted_.front());
  unstarted_.pop_front();
  return [this, slot, window = std::move(window)]() mutable {
    return [slot, shuffled = Shuffle(*backend_, key_, std::move(window))] { *slot = shuffled; };
  };
}

std::optional<EncodedRows> Shuffler::TakeShuffled() {
  if (held_windows() == 0 || !windows_.front()) return std::nullopt;
  std::optional<EncodedRows> shuffled = std::move(windows_.front());
  windows_.pop_front();
  return shuffled;
}

EncodedRows Shuffler::Shuffle(Backend& backend, RandomKey key, Window window) {
  if (window.order.empty()) window.order = ShuffledOrder(key[window.number], window.rows);
  if (window.order.size() != window.rows) {
    throw Error(ErrorCode::kIncompatible, "the source has fewer rows than when its state was saved. Start afresh.");
  }
  EncodedRows shuffled{.rows = window.rows};
  try {
    shuffled.chunk = backend.Gather(window.slices, window.order);
  } catch (const TooManyItems&) {
    throw Error(ErrorCode::kLimit, "a shuffle window of " + std::to_string(window.rows) +
                                       " rows holds 2^31 values of one feature, or 2 GiB of one kept column, or more. "
                                       "Lower shuffle.rows.");
  }
  for (uint32_t row = 0; row < window.rows && !window.bad_rows.empty(); ++row) {
    if (std::binary_search(window.bad_rows.begin(), window.bad_rows.end(), window.order[row])) {
      shuffled.bad_rows.push_back(row);
    }
  }
  return shuffled;
}

}  // namespace serrate
