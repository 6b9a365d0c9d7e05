#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "backend/gpu/streams.h"
#include "graph/encode.h"

namespace serrate {

/// Chunks that a GPU is encoding. Neighbours that are alike are encoded as one, and all share their waits. It borrows
/// the chunks, and their memory, until it is destroyed.
class QueuedBlock {
 public:
  /// Waits only for a dictionary that is new to the GPU.
  QueuedBlock(Streams& streams, const Program& program, std::span<Chunk> chunks);

  /// Waits, and returns each chunk's rows. A raw chunk that proved unusual has had its cells found by the CPU.
  std::vector<EncodedRows> Finish();

 private:
  /// Chunks that are encoded as one.
  struct ChunkGroup {
    std::vector<Chunk*> chunks;
    std::shared_ptr<EncodedChunk> encoded;
    std::unique_ptr<ChunkEncoder<GpuExecutor>> encoder;
    bool is_unusual = false;
  };

  void Start(std::vector<Chunk*> chunks);
  void Encode(ChunkGroup& group);
  void SetResults(const ChunkGroup& group);

  Streams& streams_;
  const Program& program_;
  const std::span<Chunk> chunks_;
  std::deque<ChunkGroup> groups_;
  std::vector<EncodedRows> results_;
  StreamLease lease_;
};

}  // namespace serrate
