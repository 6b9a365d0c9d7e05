#include "backend/gpu/gpu_executor.h"

#include <cstring>

namespace serrate {
namespace {

/// Large enough for a copy to run at the bus's speed. Each is sent as it fills, while it is still in cache.
constexpr size_t kStagingBytes = kAllocatesExactly ? 0 : size_t{1} << 20;
/// CUDA's limit on the rows of a grid.
constexpr size_t kMaxLaunches = 65535;

template <class T>
void DeferCopy(GpuExecutor& executor, void* to, const void* from, size_t count) {
  for (size_t done = 0; done < count; done += kMaxItems) {
    executor.Defer(std::min<size_t>(count - done, kMaxItems),
                   CopyKernel<T>{static_cast<const T*>(from) + done, static_cast<T*>(to) + done});
  }
}

}  // namespace

GpuExecutor::GpuExecutor(Gpu gpu, std::shared_ptr<Memory> device_memory, std::shared_ptr<Memory> pinned_memory)
    : gpu_(std::move(gpu)),
      stream_(gpu_->NewStream()),
      scratch_(std::move(device_memory)),
      pinned_(std::move(pinned_memory)) {}

GpuExecutor::~GpuExecutor() {
  gpu_.IgnoreErrors([this](const Gpu& gpu) { gpu->DeleteStream(stream_); });
}

GpuExecutor::Staged<uint8_t> GpuExecutor::StageBytes(size_t size_bytes) {
  size_t start = RoundUp(staging_.used_bytes, kAlignmentBytes);
  if (start + size_bytes >= staging_.size_bytes) {
    SendStaged();
    const size_t staging_bytes = std::max(size_bytes, kStagingBytes);
    staging_ = {{pinned_.Allocate<uint8_t>(staging_bytes), scratch_.Allocate<uint8_t>(staging_bytes)}, staging_bytes};
    start = 0;
  }
  staging_.used_bytes = start + size_bytes;
  return {staging_.bytes.host + start, staging_.bytes.device + start};
}

void GpuExecutor::SendStaged() {
  const size_t sent_bytes = std::exchange(staging_.sent_bytes, staging_.used_bytes);
  UploadPinned(const_cast<uint8_t*>(staging_.bytes.device) + sent_bytes, staging_.bytes.host + sent_bytes,
               staging_.used_bytes - sent_bytes);
}

const void* GpuExecutor::Place(const void* host, size_t size_bytes) {
  const Staged<uint8_t> staged = StageBytes(size_bytes);
  if (size_bytes > 0) std::memcpy(staged.host, host, size_bytes);
  return staged.device;
}

void GpuExecutor::Upload(void* to, const void* host, size_t size_bytes) {
  if (size_bytes > 0)
    UploadPinned(to, std::memcpy(pinned_.Allocate<uint8_t>(size_bytes), host, size_bytes), size_bytes);
}

void GpuExecutor::UploadPinned(void* to, const void* pinned, size_t size_bytes) {
  if (size_bytes > 0) MarkBusy()->Upload(stream_, to, pinned, size_bytes);
}

void GpuExecutor::DownloadPinned(void* pinned, const void* from, size_t size_bytes) {
  if (size_bytes > 0) downloads_.push_back({pinned, from, size_bytes});
}

void GpuExecutor::Zero(void* to, size_t size_bytes) {
  if (size_bytes > 0) MarkBusy()->Zero(stream_, to, size_bytes);
}

void GpuExecutor::Copy(void* to, const void* from, size_t size_bytes) {
  const size_t bits = reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from) | size_bytes;
  bits % sizeof(uint32_t) == 0 ? DeferCopy<uint32_t>(*this, to, from, size_bytes / sizeof(uint32_t))
                               : DeferCopy<uint8_t>(*this, to, from, size_bytes);
}

void GpuExecutor::AddLaunch(size_t kind, const void* launch, size_t size_bytes, uint32_t count) {
  Launches& launches = deferred_[kind];
  const auto* bytes = static_cast<const uint8_t*>(launch);
  launches.bytes.insert(launches.bytes.end(), bytes, bytes + size_bytes);
  launches.largest_count = std::max(launches.largest_count, count);
  if (++launches.count == kMaxLaunches) Flush();
}

void GpuExecutor::Flush() {
  for (auto& [kind, launches] : deferred_) {
    launches.placed = serrate::Place(*this, launches.bytes.data(), launches.bytes.size());
  }
  SendStaged();
  for (const auto& [kind, launches] : std::exchange(deferred_, {})) {
    MarkBusy()->LaunchMany(stream_, kind, launches.placed, launches.count, launches.largest_count);
  }
}

const uint64_t* GpuExecutor::Scan(uint32_t* counts, uint32_t count) {
  const Driver::ScanArrays arrays{counts, count, scratch_.Allocate<uint64_t>(1)};
  const size_t work_bytes = gpu_->ScanWorkBytes(arrays);
  void* work = scratch_.Allocate<uint8_t>(work_bytes);
  MarkBusy()->Scan(stream_, arrays, work, work_bytes);
  return arrays.total;
}

void GpuExecutor::Send() {
  Flush();
  for (const Download& download : std::exchange(downloads_, {})) {
    MarkBusy()->Download(stream_, download.pinned, download.from, download.size_bytes);
  }
}

void GpuExecutor::Wait() {
  Send();
  if (is_busy_) gpu_->Wait(stream_);
  is_busy_ = false;
}

void GpuExecutor::Settle() {
  while (steps_.NeedsWait()) {
    Wait();
    steps_.Resume();
  }
}

void GpuExecutor::Complete() {
  Settle();
  Wait();
}

void GpuExecutor::Finish() noexcept {
  if (std::exchange(is_busy_, false)) gpu_.IgnoreErrors([this](const Gpu& gpu) { gpu->Wait(stream_); });
  steps_.Clear();
  deferred_.clear();
  downloads_.clear();
  staging_ = {};
  pinned_.Reset();
  scratch_.Reset();
}

}  // namespace serrate
