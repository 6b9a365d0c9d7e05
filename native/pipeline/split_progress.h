#pragma once

#include <cstdint>
#include <vector>

#include "core/chunk.h"
#include "pipeline/engine.h"

namespace serrate {

/// A place in a file, between rows.
struct FilePlace {
  uint64_t row = 0;
  uint64_t line = 0;
  uint64_t byte = 0;
};

/// What is left of a chunk once its memory has been reused.
struct ChunkResult {
  ChunkResult() = default;
  ChunkResult(const Chunk& chunk, bool keeps_row_places)
      : extent{chunk.rows, chunk.lines, chunk.text_bytes}, source_bytes(chunk.source_bytes), failure(chunk.failure) {
    if (!keeps_row_places) return;
    row_starts.assign(chunk.row_starts.begin(), chunk.row_starts.end());
    row_lines = chunk.row_lines;
  }

  size_t SizeBytes() const {
    return sizeof(ChunkResult) + encoded.SizeBytes() +
           (row_starts.size() + row_lines.size() + encoded.bad_rows.size()) * sizeof(uint32_t);
  }

  FilePlace extent;
  uint64_t source_bytes = 0;
  std::optional<Error> failure;
  std::vector<uint32_t> row_starts;
  std::vector<uint32_t> row_lines;
  EncodedRows encoded;
};

/// Follows a split's committed chunks, to place their errors and to index the file.
struct SplitProgress {
  uint64_t split = 0;
  FilePlace next;
  /// Where not 0, the place of each row whose number is a multiple of it goes into `checkpoints`.
  uint64_t checkpoint_rows = 0;
  std::vector<FilePlace> checkpoints;

  /// For an error of the chunk that is about to be passed.
  void Place(Error& error) const {
    error.split = split;
    if (error.row) *error.row += next.row;
    if (error.line) *error.line += next.line;
  }

  void Pass(const ChunkResult& result) {
    if (checkpoint_rows > 0) {
      for (uint64_t row = RoundUp(next.row, checkpoint_rows) - next.row; row < result.row_starts.size();
           row += checkpoint_rows) {
        const uint64_t line = result.row_lines.empty() ? row : result.row_lines[row];
        checkpoints.push_back({next.row + row, next.line + line, next.byte + result.row_starts[row]});
      }
    }
    next = {next.row + result.extent.row, next.line + result.extent.line, next.byte + result.extent.byte};
  }
};

}  // namespace serrate
