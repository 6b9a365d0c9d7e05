#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "table/histories/cells.h"

namespace serrate {

struct HistoryRules {
  /// A row for each event, whose events must then come oldest first. Otherwise they must come newest first.
  bool is_per_event = false;
  uint64_t max_length = UINT64_MAX;
  uint64_t min_length = 0;
  /// 0 gives a user one training row.
  uint64_t stride = 0;
  uint32_t hold_out = 0;

  /// For each column of the events. The first has the user's key, and the second the time's.
  std::vector<CellKind> kinds;
  std::vector<std::string> missing;
  /// The columns that a row has one cell of, and then those that it has a list of.
  std::vector<uint32_t> own;
  std::vector<uint32_t> lists;

  /// A group ends with the row that brings it to either.
  uint32_t group_rows = 0;
  uint64_t group_bytes = 0;
  /// Of one history, in all its columns.
  uint64_t most_history_bytes = 0;
};

/// Finished rows, with each column packed as formats/arrow/packed_rows.h says.
struct HistoryGroup {
  /// How many of their users' events follow the rows' last, up to `hold_out`, which stands for training.
  uint32_t split = 0;
  uint32_t rows = 0;
  std::vector<std::string> columns;
};

/// Cuts events that are sorted by user and time into rows. It holds a few histories, however many events a user has.
/// One call at a time.
class HistoryCutter {
 public:
  static std::shared_ptr<HistoryCutter> For(HistoryRules rules);

  HistoryCutter() = default;
  HistoryCutter(const HistoryCutter&) = delete;
  HistoryCutter& operator=(const HistoryCutter&) = delete;
  virtual ~HistoryCutter() = default;

  /// Takes the events from `begin` on, until a group is full or none is left, and returns where it stopped.
  virtual uint32_t Add(std::span<const EventCells> columns, uint32_t begin) = 0;
  /// Ends the last user and every group.
  virtual void Finish() = 0;
  virtual std::vector<HistoryGroup> TakeGroups() = 0;
  virtual uint64_t users() const = 0;
};

}  // namespace serrate
