#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/gpu/streams.h"
#include "core/chunk.h"

namespace serrate {

struct DeviceCells {
  std::vector<Column> columns;
  /// On the device. Where it is set, every cell is empty, and the CPU must read the text.
  const uint8_t* is_unusual;
};

/// Sends raw chunks of one dialect end to end, as they are, and finds their cells on the device. It does not wait.
DeviceCells SendRawText(GpuExecutor& executor, std::span<Chunk* const> chunks);

/// For a chunk of text whose cells the CPU has found.
std::vector<Column> SendCells(GpuExecutor& executor, const Chunk& chunk);

/// Whether the GPU finds the cells of a sample text as the CPU does.
bool PassesCellCheck(Streams& streams);

}  // namespace serrate
