#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace serrate {

/// Lends each thread an object of its own, and reuses the most recently returned one, whose memory is still in cache.
template <class T>
class ObjectPool {
 public:
  struct Return {
    ObjectPool* pool;
    void operator()(T* object) const {
      const std::lock_guard lock(pool->mutex_);
      pool->idle_.emplace_back(object);
    }
  };
  /// Must not outlive the pool.
  using Loan = std::unique_ptr<T, Return>;

  /// The arguments construct a new object where none is idle.
  template <class... Arguments>
  Loan Borrow(Arguments&&... arguments) {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      idle_.reserve(++made_);
      lock.unlock();
      return Loan(new T(std::forward<Arguments>(arguments)...), Return{this});
    }
    Loan loan(idle_.back().release(), Return{this});
    idle_.pop_back();
    return loan;
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
  size_t made_ = 0;
};

}  // namespace serrate
