#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/chunk.h"
#include "io/gzip_restarts.h"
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
      : extent{chunk.rows, chunk.lines, chunk.text_bytes},
        source_bytes(chunk.source_bytes),
        filtered_rows(chunk.filtered_rows),
        failure(chunk.failure) {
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
  uint32_t filtered_rows = 0;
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
  /// Where set, it is instead the place of the row in which each of `restarts` lies.
  std::shared_ptr<RestartFinder> restart_finder;
  std::vector<FilePlace> checkpoints;
  std::vector<RestartPoint> restarts;
  FilePlace last_row;
  /// Good or bad.
  uint64_t wanted_rows = 0;

  bool NeedsRowPlaces() const { return checkpoint_rows > 0 || restart_finder != nullptr; }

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
        checkpoints.push_back(PlaceOf(result, row));
      }
    }
    if (restart_finder) PlaceRestarts(result, *restart_finder);
    wanted_rows += result.encoded.rows;
    next = {next.row + result.extent.row, next.line + result.extent.line, next.byte + result.extent.byte};
  }

 private:
  FilePlace PlaceOf(const ChunkResult& result, uint64_t row) const {
    const uint64_t line = result.row_lines.empty() ? row : result.row_lines[row];
    return {next.row + row, next.line + line, next.byte + result.row_starts[row]};
  }

  /// Keeps the points from which a later row than before can be read. Stored loader states count on this rule.
  void PlaceRestarts(const ChunkResult& result, RestartFinder& finder) {
    const std::vector<uint32_t>& starts = result.row_starts;
    while (std::optional<RestartPoint> point = finder.TakeBefore(next.byte + result.extent.byte)) {
      const auto later =
          std::ranges::partition_point(starts, [&](uint32_t start) { return next.byte + start <= point->text_byte; });
      const FilePlace place = later == starts.begin() ? last_row : PlaceOf(result, later - starts.begin() - 1);
      if (place.row == (checkpoints.empty() ? 0 : checkpoints.back().row) || !point->ReachBackTo(place.byte)) continue;
      checkpoints.push_back(place);
      restarts.push_back(std::move(*point));
    }
    if (!starts.empty()) last_row = PlaceOf(result, starts.size() - 1);
  }
};

}  // namespace serrate
