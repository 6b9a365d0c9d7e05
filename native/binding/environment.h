#pragma once

#include <napi.h>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "binding/device_batch.h"
#include "binding/pins.h"
#include "core/error.h"
#include "pipeline/pipeline.h"

namespace serrate {

class Reply;

/// What the addon keeps for one Node environment: the main thread's, or a worker's. When that ends, it stops the
/// environment's work and waits for it, before any lent buffer is freed.
class Environment : public std::enable_shared_from_this<Environment> {
 public:
  /// Builds a promise's value on the JavaScript thread. It may throw an Error.
  using Make = std::function<Napi::Value(Napi::Env)>;

  struct Opened {
    Napi::Promise promise;
    std::shared_ptr<Reply> reply;
  };

  static void Start(Napi::Env env);
  static Environment& Of(Napi::Env env);

  /// `lent` stays alive, and what it lists as `borrowed` stays pinned, until the promise settles. Only an awaited
  /// promise keeps the process alive.
  Opened OpenPromise(Napi::Env env, const Napi::Value& lent, bool is_awaited);
  /// Runs `work` on the pool, and settles a promise with what it returns or throws.
  Napi::Promise RunAsync(Napi::Env env, const Napi::Value& lent, uint32_t threads, std::function<Make()> work);
  void Watch(const std::shared_ptr<Pipeline>& pipeline);
  DroppedBatches& dropped_batches() { return dropped_batches_; }

 private:
  friend class Reply;

  struct Pending {
    Napi::Promise::Deferred deferred;
    Napi::ObjectReference lent;
    std::vector<Pin> pins;
    Napi::ObjectReference sentinel;
    bool is_awaited;
  };

  static void OnMessages(napi_env env, napi_value callback, void* context, void* data);
  Napi::ObjectReference NewSentinel(Napi::Env env, uint64_t promise);
  void Send(uint64_t promise, Make make);
  void SettleAll(Napi::Env env);
  void StopPipelines();
  void Stop();

  /// Used only on the JavaScript thread.
  std::map<uint64_t, Pending> pending_;
  uint64_t opened_promises_ = 0;
  uint64_t awaited_promises_ = 0;
  std::vector<std::weak_ptr<Pipeline>> pipelines_;
  DroppedBatches dropped_batches_;

  std::mutex mutex_;
  std::condition_variable task_ended_;
  /// Wakes the JavaScript thread to settle the promises in `messages_`.
  napi_threadsafe_function notifier_ = nullptr;
  std::vector<std::pair<uint64_t, Make>> messages_;
  uint32_t running_tasks_ = 0;
};

/// Settles one promise, from any thread. Dropping it unused gives undefined, so it also serves as a lease on buffers.
class Reply {
 public:
  Reply(std::shared_ptr<Environment> environment, uint64_t promise)
      : environment_(std::move(environment)), promise_(promise) {}
  ~Reply() { Resolve(nullptr); }
  Reply(const Reply&) = delete;
  Reply& operator=(const Reply&) = delete;

  void Resolve(Environment::Make make) {
    if (environment_) std::exchange(environment_, nullptr)->Send(promise_, std::move(make));
  }

  void Reject(const Error& error) {
    Resolve([error](Napi::Env) -> Napi::Value { throw Error(error); });
  }

 private:
  std::shared_ptr<Environment> environment_;
  uint64_t promise_;
};

}  // namespace serrate
