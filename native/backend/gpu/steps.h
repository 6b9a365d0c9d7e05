#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <utility>
#include <vector>

namespace serrate {

/// Orders the host's steps around a GPU's waits, as the Executor concept describes. One thread at a time.
class Steps {
 public:
  using Step = std::function<void()>;

  Steps() { Clear(); }

  template <class Action>
  void Then(Action step) {
    if (current_->open == 0) return step();
    current_->later.emplace_back(std::move(step));
  }

  void Fork(const Step& step);
  void AfterWait(Step step);

  bool NeedsWait() const { return !waiting_.empty(); }
  /// Runs the steps that the last wait has made ready, and all that can follow without another.
  void Resume();
  /// Forgets every step.
  void Clear();

 private:
  /// The steps that one step has scheduled.
  struct Scope {
    Scope* parent = nullptr;
    /// Its waiting steps and unfinished inner scopes. `later` starts when there are none.
    uint32_t open = 0;
    std::list<Step> later;
  };

  /// Runs a step that `parent` counts as open, in a scope of its own.
  void Run(Scope& parent, const Step& step);
  void Advance(Scope& from);

  std::deque<Scope> scopes_;
  Scope* current_ = nullptr;
  std::vector<std::pair<Scope*, Step>> waiting_;
};

}  // namespace serrate
