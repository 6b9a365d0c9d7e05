#include "formats/row_filter.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "formats/text/cells.h"

namespace serrate {
namespace {

class FilteredReader final : public SplitReader {
 public:
  FilteredReader(std::shared_ptr<SplitReader> reader, RowFilter filter)
      : reader_(std::move(reader)), filter_(std::move(filter)) {}

  State Poll() override {
    const State state = state_;
    return state == State::kReady ? reader_->Poll() : state;
  }

  void Claim() override {
    reader_->Claim();
    state_ = State::kWaiting;
  }

  Chunk Read(uint64_t ticket, Workspace& workspace, const std::function<void()>& on_ready) override {
    Chunk chunk = reader_->Read(ticket, workspace, [] {});
    FindCells(chunk);
    const uint64_t first = std::exchange(next_row_, next_row_ + chunk.CountWanted());
    const bool is_done = next_row_ >= filter_.end;
    if (is_done) chunk.failure.reset();
    const uint64_t mask_end = filter_.begin + filter_.mask.size();
    if (first < mask_end || next_row_ > filter_.end) {
      std::vector<uint32_t> wanted;
      for (uint64_t row = std::max(first, filter_.begin); row < std::min(next_row_, filter_.end); ++row) {
        if (row < mask_end && filter_.mask[row - filter_.begin] == 0) continue;
        wanted.push_back(chunk.wanted_rows ? (*chunk.wanted_rows)[row - first] : row - first);
      }
      chunk.wanted_rows = std::move(wanted);
    }
    state_ = is_done ? State::kExhausted : State::kReady;
    on_ready();
    return chunk;
  }

 private:
  const std::shared_ptr<SplitReader> reader_;
  const RowFilter filter_;
  uint64_t next_row_ = 0;
  std::atomic<State> state_ = State::kReady;
};

}  // namespace

std::shared_ptr<SplitReader> FilterRows(std::shared_ptr<SplitReader> reader, RowFilter filter) {
  return std::make_shared<FilteredReader>(std::move(reader), std::move(filter));
}

}  // namespace serrate
