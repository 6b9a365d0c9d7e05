#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace serrate {

/// The one pool of a process. It grows to the most threads that any call has asked for.
namespace thread_pool {

/// Queues a task, which must not throw. Throws if the pool has no thread and cannot start one.
void Post(uint32_t threads, std::function<void()> task);

/// Whether tasks are waiting for a thread, so that a long-running one should step aside.
bool IsContended();

/// Each Node environment holds the pool while it lives. The last release runs the queue dry and joins the threads.
void Hold();
void Release();

}  // namespace thread_pool

/// Calls `body` for each index below `count` on up to `threads` threads, the caller's among them, so it is safe inside
/// a task. Rethrows the exception of the lowest index that failed.
void ParallelFor(uint32_t threads, size_t count, const std::function<void(size_t)>& body);

}  // namespace serrate
