#include "table/histories/cutter.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/error.h"

namespace serrate {
namespace {

constexpr size_t kUserColumn = 0;
constexpr size_t kTimeColumn = 1;

/// The packed cells of one column, added at the back and dropped from the front.
class CellQueue {
 public:
  size_t size() const { return offsets_.size() - 1 - first_; }

  std::string_view Range(size_t begin, size_t end) const {
    return {bytes_.data() + offsets_[first_ + begin], offsets_[first_ + end] - offsets_[first_ + begin]};
  }

  void Push(std::string_view cell, CellKind kind = CellKind::kPacked, std::span<const std::string> missing = {}) {
    PackCell(cell, kind, missing, bytes_);
    offsets_.push_back(bytes_.size());
  }

  /// What is left moves only once as much has been dropped, so each cell costs constant time.
  void KeepLast(uint64_t count) {
    first_ += size() - std::min<uint64_t>(count, size());
    if (first_ <= size()) return;
    const size_t dropped_bytes = offsets_[first_];
    bytes_.erase(0, dropped_bytes);
    offsets_.erase(offsets_.begin(), offsets_.begin() + static_cast<ptrdiff_t>(std::exchange(first_, 0)));
    for (size_t& offset : offsets_) offset -= dropped_bytes;
  }

 private:
  std::string bytes_;
  std::vector<size_t> offsets_ = {0};
  size_t first_ = 0;
};

/// Consecutive events, in some of their columns.
class Events {
 public:
  Events(std::vector<uint32_t> places, size_t column_count) : places_(std::move(places)), columns_(column_count) {
    std::sort(places_.begin(), places_.end());
    places_.erase(std::unique(places_.begin(), places_.end()), places_.end());
  }

  size_t size() const { return columns_[places_[0]].size(); }
  const CellQueue& operator[](size_t place) const { return columns_[place]; }

  uint64_t SizeBytes() const {
    uint64_t size_bytes = 0;
    for (const uint32_t place : places_) size_bytes += columns_[place].Range(0, size()).size();
    return size_bytes;
  }

  void Push(std::span<const std::string_view> cells, const HistoryRules& rules) {
    for (const uint32_t place : places_) columns_[place].Push(cells[place], rules.kinds[place], rules.missing);
  }

  void Push(const Events& other, size_t event) {
    for (const uint32_t place : places_) columns_[place].Push(other[place].Range(event, event + 1));
  }

  void KeepLast(uint64_t count) {
    for (const uint32_t place : places_) columns_[place].KeepLast(count);
  }

 private:
  std::vector<uint32_t> places_;
  std::vector<CellQueue> columns_;
};

/// Finds where users end, and gathers rows into groups.
class GroupingCutter : public HistoryCutter {
 public:
  explicit GroupingCutter(HistoryRules rules) : rules_(std::move(rules)) {
    for (uint32_t split = 0; split <= rules_.hold_out; ++split) open_.push_back(NewGroup(split));
  }

  uint32_t Add(std::span<const EventCells> columns, uint32_t begin) final {
    if (begin == 0) read_bytes_.assign(columns.size(), 0);
    std::vector<std::string_view> cells(columns.size());
    for (; begin < columns[0].sizes.size() && full_.empty(); ++begin) {
      for (size_t place = 0; place < columns.size(); ++place) {
        cells[place] = TextOf({columns[place].bytes.data() + read_bytes_[place], columns[place].sizes[begin]});
        read_bytes_[place] += cells[place].size();
      }
      if (cells[kUserColumn] != user_) {
        EndUser();
        user_ = cells[kUserColumn];
        ++users_;
      }
      AddEvent(cells);
    }
    return begin;
  }

  void Finish() final {
    EndUser();
    for (HistoryGroup& group : open_) {
      if (group.rows > 0) EndGroup(group);
    }
  }

  std::vector<HistoryGroup> TakeGroups() final { return std::exchange(full_, {}); }
  uint64_t users() const final { return users_; }

 protected:
  virtual void AddEvent(std::span<const std::string_view> cells) = 0;
  /// The user may have had no event.
  virtual void EndUser() = 0;

  const HistoryRules& rules() const { return rules_; }
  Events EventsWith(std::vector<uint32_t> places, const std::vector<uint32_t>& more = {}) const {
    places.insert(places.end(), more.begin(), more.end());
    return {std::move(places), rules_.kinds.size()};
  }

  /// The row has the cells of the first of `own`, and all of `history`.
  void AddRow(uint32_t split, const Events& own, const Events& history, bool is_newest_first) {
    const size_t length = history.size();
    if (length < rules_.min_length) return;
    HistoryGroup& group = open_[split];
    auto column = group.columns.begin();
    for (const uint32_t place : rules_.own) *column++ += own[place].Range(0, 1);
    for (const uint32_t place : rules_.lists) {
      std::string& packed = *column++;
      PackList(is_newest_first ? "" : history[place].Range(0, length), length, packed);
      for (size_t event = length; is_newest_first && event > 0; --event)
        packed += history[place].Range(event - 1, event);
    }
    uint64_t size_bytes = 0;
    for (const std::string& packed : group.columns) size_bytes += packed.size();
    if (++group.rows >= rules_.group_rows || size_bytes >= rules_.group_bytes) EndGroup(group);
  }

  void CheckSize(const Events& history) const {
    if (history.SizeBytes() <= rules_.most_history_bytes) return;
    throw Error(ErrorCode::kLimit, "a history of the user " + Quoted(user_) + " takes over " +
                                       std::to_string(rules_.most_history_bytes >> 20) + " MiB, in " +
                                       std::to_string(history.size()) +
                                       " events. Set maxLength below that, or collect fewer sequences.");
  }

 private:
  HistoryGroup NewGroup(uint32_t split) const {
    return {split, 0, std::vector<std::string>(rules_.own.size() + rules_.lists.size())};
  }

  void EndGroup(HistoryGroup& group) { full_.push_back(std::exchange(group, NewGroup(group.split))); }

  const HistoryRules rules_;
  /// For each split.
  std::vector<HistoryGroup> open_;
  std::vector<HistoryGroup> full_;
  /// How far each column of the current events has been read.
  std::vector<size_t> read_bytes_;
  /// No key is empty.
  std::string user_;
  uint64_t users_ = 0;
};

/// A row for each window. Events are numbered from the user's newest, where windows start.
class UserCutter final : public GroupingCutter {
 public:
  using GroupingCutter::GroupingCutter;

 private:
  static constexpr uint64_t kNoWindow = UINT64_MAX;

  void AddEvent(std::span<const std::string_view> cells) override {
    if (seen_ == 0) own_.Push(cells, rules());
    if (seen_++ < start_) return;
    window_.Push(cells, rules());
    CheckSize(window_);
    if (window_.size() == rules().max_length) EndWindow();
  }

  void EndUser() override {
    // A short training window is a row only where it has an event that the one before it lacks.
    while (window_.size() > 0 && covered_ < seen_) EndWindow();
    own_.KeepLast(0);
    window_.KeepLast(0);
    seen_ = start_ = covered_ = 0;
  }

  void EndWindow() {
    const uint32_t hold_out = rules().hold_out;
    const bool is_held_out = start_ < hold_out;
    AddRow(is_held_out ? static_cast<uint32_t>(start_) : hold_out, own_, window_, /*is_newest_first=*/true);
    if (!is_held_out) covered_ = seen_;
    start_ = is_held_out ? start_ + 1 : rules().stride > 0 ? start_ + rules().stride : kNoWindow;
    window_.KeepLast(seen_ - std::min(start_, seen_));
  }

  Events own_ = EventsWith(rules().own);
  /// The events from `start_` up to `seen_`.
  Events window_ = EventsWith(rules().lists);
  uint64_t seen_ = 0;
  uint64_t start_ = 0;
  /// Where the last training window ended.
  uint64_t covered_ = 0;
};

/// A row for each event, with those from strictly before its time.
class EventCutter final : public GroupingCutter {
 public:
  using GroupingCutter::GroupingCutter;

 private:
  void AddEvent(std::span<const std::string_view> cells) override {
    waiting_.Push(cells, rules());
    waiting_times_.Push(cells[kTimeColumn]);
    if (waiting_.size() > rules().hold_out) EndEvent();
  }

  void EndUser() override {
    while (waiting_.size() > 0) EndEvent();
    earlier_.KeepLast(0);
    tied_.KeepLast(0);
  }

  void EndEvent() {
    if (waiting_times_.Range(0, 1) != time_) {
      time_ = waiting_times_.Range(0, 1);
      for (size_t event = 0; event < tied_.size(); ++event) earlier_.Push(tied_, event);
      earlier_.KeepLast(rules().max_length);
      tied_.KeepLast(0);
      CheckSize(earlier_);
    }
    const auto later = static_cast<uint32_t>(waiting_.size() - 1);
    AddRow(later, waiting_, earlier_, /*is_newest_first=*/false);
    tied_.Push(waiting_, 0);
    tied_.KeepLast(rules().max_length);
    CheckSize(tied_);
    waiting_.KeepLast(later);
    waiting_times_.KeepLast(later);
  }

  /// The events that may yet be among the user's last.
  Events waiting_ = EventsWith(rules().own, rules().lists);
  CellQueue waiting_times_;
  /// The last events from before `time_`, and the last of that very time.
  Events earlier_ = EventsWith(rules().lists);
  Events tied_ = EventsWith(rules().lists);
  std::string time_;
};

}  // namespace

std::shared_ptr<HistoryCutter> HistoryCutter::For(HistoryRules rules) {
  if (rules.is_per_event) return std::make_shared<EventCutter>(std::move(rules));
  return std::make_shared<UserCutter>(std::move(rules));
}

}  // namespace serrate
