#include "binding/environment.h"

#include "binding/values.h"
#include "core/thread_pool.h"

namespace serrate {

void Environment::Start(Napi::Env env) {
  const auto environment = std::make_shared<Environment>();
  if (napi_create_threadsafe_function(env, nullptr, nullptr, Napi::String::New(env, "serrate"), 0, 1, nullptr, nullptr,
                                      environment.get(), OnMessages, &environment->notifier_) != napi_ok) {
    throw Napi::Error::New(env);
  }
  napi_unref_threadsafe_function(env, environment->notifier_);
  env.SetInstanceData(new std::shared_ptr<Environment>(environment));
  thread_pool::Hold();
  // Hooks run last to first, so this one runs while the notifier and the lent buffers are still there.
  env.AddCleanupHook([environment] { environment->Stop(); });
}

Environment& Environment::Of(Napi::Env env) { return **env.GetInstanceData<std::shared_ptr<Environment>>(); }

Environment::Opened Environment::OpenPromise(Napi::Env env, const Napi::Value& lent, bool is_awaited) {
  const auto deferred = Napi::Promise::Deferred::New(env);
  Pending pending{.deferred = deferred, .is_awaited = is_awaited};
  ++opened_promises_;
  if (lent.IsObject()) {
    pending.lent = Napi::Persistent(lent.As<Napi::Object>());
    if (const Napi::Value borrowed = Fields(lent)["borrowed"]; borrowed.IsArray()) {
      pending.pins = PinAll(borrowed.As<Napi::Array>());
      pending.sentinel = NewSentinel(env, opened_promises_);
    }
  }
  pending_.emplace(opened_promises_, std::move(pending));
  if (is_awaited && awaited_promises_++ == 0) napi_ref_threadsafe_function(env, notifier_);
  return {deferred.Promise(), std::make_shared<Reply>(shared_from_this(), opened_promises_)};
}

// An environment that ends frees the buffers that addons made, pinned or not, newest first and before any cleanup hook
// runs. The sentinel is such a buffer, and newer than those that were lent, so it can stop their readers in time.
Napi::ObjectReference Environment::NewSentinel(Napi::Env env, uint64_t promise) {
  struct Owner {
    std::weak_ptr<Environment> environment;
    uint64_t promise;
  };
  const auto on_freed = [](Napi::Env, void* data) {
    const std::unique_ptr<Owner> owner(static_cast<Owner*>(data));
    const std::shared_ptr<Environment> environment = owner->environment.lock();
    // One whose promise has settled was merely collected.
    if (environment && environment->pending_.contains(owner->promise)) environment->StopPipelines();
  };
  auto* owner = new Owner{weak_from_this(), promise};
  return Napi::Persistent(Napi::Object(Napi::ArrayBuffer::New(env, owner, sizeof(Owner), on_freed)));
}

Napi::Promise Environment::RunAsync(Napi::Env env, const Napi::Value& lent, uint32_t threads,
                                    std::function<Make()> work) {
  const Opened opened = OpenPromise(env, lent, /*is_awaited=*/true);
  const std::lock_guard lock(mutex_);
  thread_pool::Post(threads, [self = shared_from_this(), reply = opened.reply, work = std::move(work)]() mutable {
    try {
      Make make = work();
      work = nullptr;
      reply->Resolve(std::move(make));
    } catch (const std::exception&) {
      work = nullptr;
      reply->Reject(CurrentError());
    }
    const std::lock_guard relock(self->mutex_);
    --self->running_tasks_;
    self->task_ended_.notify_all();
  });
  ++running_tasks_;
  return opened.promise;
}

void Environment::Watch(const std::shared_ptr<Pipeline>& pipeline) {
  if (pipelines_.size() == pipelines_.capacity()) {
    std::erase_if(pipelines_, [](const std::weak_ptr<Pipeline>& watched) { return watched.expired(); });
  }
  pipelines_.push_back(pipeline);
}

void Environment::Send(uint64_t promise, Make make) {
  const std::lock_guard lock(mutex_);
  if (notifier_ == nullptr) return;
  messages_.emplace_back(promise, std::move(make));
  if (messages_.size() == 1) napi_call_threadsafe_function(notifier_, nullptr, napi_tsfn_nonblocking);
}

void Environment::OnMessages(napi_env env, napi_value /*callback*/, void* context, void* /*data*/) {
  if (env == nullptr) return;
  try {
    static_cast<Environment*>(context)->SettleAll(Napi::Env(env));
  } catch (const Napi::Error&) {
    // Settling fails only in a worker that is being terminated, where nobody is left to tell.
    return;
  }
}

void Environment::SettleAll(Napi::Env env) {
  std::unique_lock lock(mutex_);
  const std::vector<std::pair<uint64_t, Make>> messages = std::exchange(messages_, {});
  lock.unlock();
  for (const auto& [promise, make] : messages) {
    const Pending pending = std::move(pending_.extract(promise).mapped());
    if (pending.is_awaited && --awaited_promises_ == 0) napi_unref_threadsafe_function(env, notifier_);
    try {
      pending.deferred.Resolve(make ? make(env) : env.Undefined());
    } catch (const Napi::Error& error) {
      pending.deferred.Reject(error.Value());
    } catch (const std::exception&) {
      pending.deferred.Reject(ToJs(env, CurrentError()).Value());
    }
  }
}

void Environment::StopPipelines() {
  std::vector<std::shared_ptr<Pipeline>> pipelines;
  for (const std::weak_ptr<Pipeline>& watched : std::exchange(pipelines_, {})) {
    if (const std::shared_ptr<Pipeline> pipeline = watched.lock()) pipelines.push_back(pipeline);
  }
  for (const std::shared_ptr<Pipeline>& pipeline : pipelines) pipeline->Close(nullptr);
  for (const std::shared_ptr<Pipeline>& pipeline : pipelines) pipeline->WaitUntilIdle();
}

void Environment::Stop() {
  StopPipelines();
  std::unique_lock lock(mutex_);
  task_ended_.wait(lock, [&] { return running_tasks_ == 0; });
  notifier_ = nullptr;
  // Freed outside the lock, as a message may hold a Reply, which sends when it is dropped.
  const auto unsent = std::exchange(messages_, {});
  lock.unlock();
  pending_.clear();
  dropped_batches_.Clear();
  thread_pool::Release();
}

}  // namespace serrate
