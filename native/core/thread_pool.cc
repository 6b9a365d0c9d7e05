#include "core/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace serrate {
namespace thread_pool {
namespace {

struct Pool {
  /// Held across a whole release, so that no environment starts using a pool that is stopping.
  std::mutex lifetime_mutex;
  uint32_t holders = 0;

  std::mutex mutex;
  std::condition_variable wake;
  std::deque<std::function<void()>> tasks;
  std::vector<std::thread> threads;
  size_t idle_threads = 0;
  bool stopping = false;
};

/// Never destroyed: process.exit() runs static destructors while tasks may still be running.
Pool& ThePool() {
  static Pool* const pool = new Pool();
  return *pool;
}

void Work() {
  Pool& pool = ThePool();
  std::unique_lock lock(pool.mutex);
  while (true) {
    ++pool.idle_threads;
    pool.wake.wait(lock, [&] { return pool.stopping || !pool.tasks.empty(); });
    --pool.idle_threads;
    if (pool.tasks.empty()) return;
    std::function<void()> task = std::move(pool.tasks.front());
    pool.tasks.pop_front();
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
  }
}

}  // namespace

void Post(uint32_t threads, std::function<void()> task) {
  Pool& pool = ThePool();
  {
    const std::lock_guard lock(pool.mutex);
    if (!pool.stopping && pool.threads.size() < threads && pool.idle_threads <= pool.tasks.size()) {
      try {
        pool.threads.emplace_back(Work);
      } catch (const std::system_error&) {
        if (pool.threads.empty()) throw;
      }
    }
    pool.tasks.push_back(std::move(task));
  }
  pool.wake.notify_one();
}

bool IsContended() {
  Pool& pool = ThePool();
  const std::lock_guard lock(pool.mutex);
  return pool.tasks.size() > pool.idle_threads;
}

void Hold() {
  const std::lock_guard lifetime(ThePool().lifetime_mutex);
  ++ThePool().holders;
}

void Release() {
  Pool& pool = ThePool();
  const std::lock_guard lifetime(pool.lifetime_mutex);
  if (--pool.holders > 0) return;
  std::unique_lock lock(pool.mutex);
  pool.stopping = true;
  std::vector<std::thread> threads = std::exchange(pool.threads, {});
  lock.unlock();
  pool.wake.notify_all();
  for (std::thread& thread : threads) thread.join();
  lock.lock();
  pool.stopping = false;
}

}  // namespace thread_pool

void ParallelFor(uint32_t threads, size_t count, const std::function<void(size_t)>& body) {
  struct Loop {
    std::atomic<size_t> next = 0;
    std::mutex mutex;
    std::condition_variable finished;
    size_t done = 0;
    size_t failed_index = SIZE_MAX;
    std::exception_ptr failure;
  };
  const auto loop = std::make_shared<Loop>();
  // A helper that starts after the loop has ended finds no index, and so never touches `body`.
  const auto run = [loop, count, &body] {
    for (size_t index = loop->next++; index < count; index = loop->next++) {
      std::exception_ptr failure;
      try {
        body(index);
      } catch (...) {
        failure = std::current_exception();
      }
      const std::lock_guard lock(loop->mutex);
      if (failure && index < loop->failed_index) {
        loop->failed_index = index;
        loop->failure = failure;
      }
      if (++loop->done == count) loop->finished.notify_all();
    }
  };
  for (size_t helper = 1; helper < std::min<size_t>(threads, count); ++helper) thread_pool::Post(threads, run);
  run();
  std::unique_lock lock(loop->mutex);
  loop->finished.wait(lock, [&] { return loop->done == count; });
  if (loop->failure) std::rethrow_exception(loop->failure);
}

}  // namespace serrate
