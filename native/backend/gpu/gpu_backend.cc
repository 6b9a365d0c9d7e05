#include "backend/gpu/gpu_backend.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

#include "backend/gpu/queued_block.h"
#include "backend/gpu/send_arrow.h"
#include "backend/gpu/send_text.h"
#include "graph/gather_slices.h"

namespace serrate {
namespace {

/// How much of a table or a download is in page-locked memory at a time.
constexpr size_t kPieceBytes = size_t{16} << 20;
/// CUDA carves smaller allocations from one block, and sharing one would expose the others.
constexpr size_t kLeastBatchBytes = kAllocatesExactly ? 0 : size_t{2} << 20;
/// What a loader makes ahead, and some that its consumer has given back.
constexpr size_t kMaxIdleBatchBytes = size_t{1} << 30;

/// The first run is not timed, as it fills the pools of memory.
template <class Run>
double SecondsOf(uint32_t runs, const Run& run) {
  run();
  const auto start = std::chrono::steady_clock::now();
  for (uint32_t done = 0; done < runs; ++done) run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

GpuBackend::GpuBackend(std::unique_ptr<Driver> driver)
    : streams_(std::make_unique<Streams>(Gpu(std::move(driver)))),
      batch_memory_(streams_->gpu.NewMemory(Driver::Space::kDevice, kMaxIdleBatchBytes)) {
  batch_memory_->SetSiblingPool(streams_->device_memory);
  streams_->device_memory->SetSiblingPool(batch_memory_);
}

GpuBackend::~GpuBackend() = default;

const std::shared_ptr<Memory>& GpuBackend::pinned_memory() const { return streams_->pinned_memory; }

void GpuBackend::FreeIdleMemory() {
  for (const auto& memory : {batch_memory_, streams_->device_memory, streams_->pinned_memory}) memory->FreeIdle();
}

ConstantUploader GpuBackend::uploader() {
  return {nullptr, [this](const std::shared_ptr<const void>& owner, const void* host, size_t size_bytes) {
            return UploadOnce(owner, host, size_bytes);
          }};
}

const void* GpuBackend::UploadOnce(const std::shared_ptr<const void>& owner, const void* host, size_t size_bytes) {
  const std::lock_guard lock(resident_mutex_);
  if (const auto found = resident_.find(host); found != resident_.end()) return found->second.copy->data();
  auto copy = std::make_unique<Slab>(streams_->device_memory, size_bytes);
  for (size_t at = 0; at < size_bytes; at += kPieceBytes) {
    const StreamLease lease(*streams_);
    lease.executor().Upload(copy->data() + at, static_cast<const uint8_t*>(host) + at,
                            std::min(kPieceBytes, size_bytes - at));
    lease.executor().Complete();
  }
  return (resident_[host] = {owner, std::move(copy)}).copy->data();
}

std::shared_ptr<const Program> GpuBackend::Compile(std::shared_ptr<const Plan> plan) {
  const auto upload = [this](void* to, const void* host, size_t size_bytes) {
    const StreamLease lease(*streams_);
    lease.executor().Upload(to, host, size_bytes);
    lease.executor().Complete();
  };
  return std::make_shared<Program>(std::move(plan), Constants::Loader{streams_->device_memory, upload, uploader()});
}

PendingRows GpuBackend::Queue(const Program& program, std::span<Chunk> chunks) {
  return [block = std::make_shared<QueuedBlock>(*streams_, program, chunks)] { return block->Finish(); };
}

EncodedRows GpuBackend::Encode(const Program& program, const Chunk& chunk, const EncodeOptions& /*options*/) {
  Chunk only = chunk;
  return QueuedBlock(*streams_, program, {&only, 1}).Finish()[0];
}

std::shared_ptr<const EncodedChunk> GpuBackend::Gather(std::span<const Slice> slices, std::span<const uint32_t> order) {
  const auto gathered = std::make_shared<EncodedChunk>(streams_->device_memory);
  const StreamLease lease(*streams_);
  GatherSlices(lease.executor(), slices, order, *gathered);
  lease.executor().Complete();
  return gathered;
}

void GpuBackend::Measure(const Program& program, std::span<MeasuredBatch* const> batches, const DrawKey& first,
                         Destination destination) {
  const StreamLease lease(*streams_);
  GpuExecutor& executor = lease.executor();
  for (MeasuredBatch* batch : batches) MeasurePieces(executor, batch->pieces);
  executor.Settle();
  DrawKey draw_key = first;
  for (MeasuredBatch* batch : batches) {
    Expand(executor, program, draw_key, *batch);
    ++draw_key.step;
    batch->layout = LayOut(program.plan(), *batch);
    const size_t size_bytes = batch->layout.size_bytes;
    uint8_t* to = nullptr;
    if (destination == Destination::kDevice) {
      batch->buffer = std::make_shared<Slab>(batch_memory_, std::max(size_bytes, kLeastBatchBytes));
      to = batch->buffer->data();
    } else {
      batch->buffer = std::make_shared<Slab>(streams_->pinned_memory, size_bytes);
      to = Scratch<uint8_t>(executor, size_bytes);
      executor.DownloadPinned(batch->buffer->data(), to, size_bytes);
    }
    executor.Zero(to, size_bytes);  // The gaps between arrays are copied and shared too.
    Assembler<GpuExecutor>(executor, *batch, to).Run(program.plan());
  }
  executor.Complete();
  for (MeasuredBatch* batch : batches) batch->DropPieces();
}

void GpuBackend::Write(const Program& /*program*/, const MeasuredBatch& batch, uint8_t* host_buffer) {
  std::copy_n(batch.buffer->data(), batch.layout.size_bytes, host_buffer);
}

void GpuBackend::Download(const uint8_t* from, std::span<uint8_t> host) {
  for (size_t at = 0; at < host.size(); at += kPieceBytes) {
    const std::span<uint8_t> piece = host.subspan(at, std::min(kPieceBytes, host.size() - at));
    const StreamLease lease(*streams_);
    lease.executor().Fetch(from + at, piece.size(),
                           [piece](const uint8_t* fetched) { std::copy_n(fetched, piece.size(), piece.data()); });
    lease.executor().Settle();
  }
}

SharedBuffer GpuBackend::Share(const Slab& batch) {
  batch.NeverFree();
  return streams_->gpu->Share(batch.data());
}

bool GpuBackend::PassesCellCheck() { return serrate::PassesCellCheck(*streams_); }

double GpuBackend::TimeKernels(const Program& program, Chunk chunk, uint32_t runs) {
  SendDictionaries(*streams_, {&chunk, 1});
  const StreamLease holder(*streams_);
  const std::vector<Column> columns = SendArrow(holder.executor(), std::array{&chunk});
  holder.executor().Complete();
  return SecondsOf(runs, [&] {
    EncodedChunk encoded(streams_->device_memory);
    const StreamLease lease(*streams_);
    ChunkEncoder<GpuExecutor> encoder(lease.executor(), program, encoded);
    encoder.Run(columns, chunk.rows, {});
    lease.executor().Complete();
  });
}

double GpuBackend::TimeUploads(size_t size_bytes, uint32_t copies) {
  const Slab to(streams_->device_memory, size_bytes);
  const Slab from(streams_->pinned_memory, size_bytes);
  std::fill_n(from.data(), size_bytes, 1);
  const StreamLease lease(*streams_);
  return SecondsOf(copies, [&] {
    lease.executor().UploadPinned(to.data(), from.data(), size_bytes);
    lease.executor().Complete();
  });
}

}  // namespace serrate
