#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "core/random.h"
#include "pipeline/sink.h"

namespace serrate {

struct ShuffleOptions {
  uint32_t window_rows = 0;
  /// Window w is put in ShuffledOrder(key[w]).
  RandomKey key;
  uint64_t first_window = 0;
  /// Where not empty, the first window has only this many rows, in this order: what a resumed run had left of it.
  std::vector<uint32_t> first_order;
};

/// Shuffles rows within successive windows. Bad rows are shuffled like the rest, so that no row's place depends on
/// them. It is used under the pipeline's lock.
class Shuffler {
 public:
  Shuffler(ShuffleOptions options, std::shared_ptr<Backend> backend);

  void Add(const EncodedRows& rows);
  /// Closes a last, short window.
  void Finish();

  bool HasTask() const;
  Sink::Task TakeTask();
  /// The next window, once it is shuffled.
  std::optional<EncodedRows> TakeShuffled();
  /// After a task has failed: no window is handed on any more.
  void Abandon() { is_abandoned_ = true; }
  /// Full windows that have not been taken.
  size_t held_windows() const { return is_abandoned_ ? 0 : windows_.size(); }

 private:
  struct Window {
    uint64_t number = 0;
    std::vector<Slice> slices;
    uint32_t rows = 0;
    std::vector<uint32_t> bad_rows;
    std::vector<uint32_t> order;
  };

  uint32_t Room() const;
  static EncodedRows Shuffle(Backend& backend, RandomKey key, Window window);

  const uint32_t window_rows_;
  const RandomKey key_;
  const std::shared_ptr<Backend> backend_;
  Window open_;
  /// Full windows in order. The last `unstarted_.size()` of them have no task yet.
  std::deque<std::optional<EncodedRows>> windows_;
  std::deque<Window> unstarted_;
  bool is_abandoned_ = false;
};

}  // namespace serrate
