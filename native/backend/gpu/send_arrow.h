#pragma once

#include <span>
#include <vector>

#include "backend/gpu/streams.h"
#include "core/chunk.h"

namespace serrate {

/// Whether two chunks of Arrow have columns of the same types and dictionaries.
bool AreAlike(const Chunk& a, const Chunk& b);

/// Sends those of the chunks' dictionaries that the GPU does not have yet, and waits for them.
void SendDictionaries(Streams& streams, std::span<const Chunk> chunks);

/// Sends chunks that are alike as one, after their dictionaries. Each byte is copied once on the host, into
/// page-locked memory: integers in the narrowest type that holds them, and offsets as short lengths or not at all.
std::vector<Column> SendArrow(GpuExecutor& executor, std::span<Chunk* const> chunks);

}  // namespace serrate
