#include "backend/gpu/queued_block.h"

#include <algorithm>
#include <utility>

#include "backend/gpu/send_arrow.h"
#include "backend/gpu/send_text.h"
#include "formats/arrow/arrow_array.h"
#include "formats/text/cells.h"

namespace serrate {
namespace {

/// Whether its cells lie in its text. Other columns lie end to end, as Arrow's do.
bool IsText(const Chunk& chunk) {
  const auto is_text = [](const Column& column) {
    return column.leaves.type == LeafType::kText && column.leaves.ends != column.leaves.begins + 1;
  };
  return chunk.raw || (chunk.text_bytes > 0 && std::ranges::any_of(chunk.columns, is_text));
}

bool HasSharedColumn(const Chunk& chunk) {
  return chunk.batch && std::ranges::any_of(chunk.batch->columns, &ArrowArray::is_shared);
}

bool CanConcatenate(const Chunk& a, const Chunk& b) {
  if (a.raw && b.raw) return *a.raw->dialect == *b.raw->dialect;
  return !IsText(a) && !IsText(b) && !HasSharedColumn(a) && !HasSharedColumn(b) && AreAlike(a, b);
}

/// Counted over all the chunks. Nothing where every row is wanted.
std::optional<std::vector<uint32_t>> WantedRowsOf(const std::vector<Chunk*>& chunks) {
  if (std::ranges::none_of(chunks, [](const Chunk* chunk) { return chunk->wanted_rows.has_value(); })) return {};
  std::vector<uint32_t> wanted;
  uint32_t first = 0;
  for (const Chunk* chunk : chunks) {
    const uint32_t count = chunk->CountWanted();
    for (uint32_t at = 0; at < count; ++at)
      wanted.push_back(first + (chunk->wanted_rows ? (*chunk->wanted_rows)[at] : at));
    first += chunk->rows;
  }
  return wanted;
}

}  // namespace

QueuedBlock::QueuedBlock(Streams& streams, const Program& program, std::span<Chunk> chunks)
    : streams_(streams), program_(program), chunks_(chunks), results_(chunks.size()), lease_(streams) {
  SendDictionaries(streams, chunks);
  std::vector<Chunk*> alike;
  for (Chunk& chunk : chunks) {
    if (chunk.CountWanted() == 0) continue;
    if (!alike.empty() && !CanConcatenate(*alike[0], chunk)) Start(std::exchange(alike, {}));
    alike.push_back(&chunk);
  }
  if (!alike.empty()) Start(std::move(alike));
  lease_.executor().Send();
}

std::vector<EncodedRows> QueuedBlock::Finish() {
  lease_.executor().Complete();
  return std::move(results_);
}

void QueuedBlock::Start(std::vector<Chunk*> chunks) {
  ChunkGroup& group =
      groups_.emplace_back(ChunkGroup{std::move(chunks), std::make_shared<EncodedChunk>(streams_.device_memory)});
  lease_.executor().Fork([&] {
    Encode(group);
    lease_.executor().Then([&] {
      if (!group.is_unusual) return SetResults(group);
      for (Chunk* chunk : group.chunks) {
        FindCells(*chunk);
        if (chunk->rows > 0) Start({chunk});
      }
    });
  });
}

void QueuedBlock::Encode(ChunkGroup& group) {
  GpuExecutor& executor = lease_.executor();
  group.encoder = std::make_unique<ChunkEncoder<GpuExecutor>>(executor, program_, *group.encoded);
  const Chunk& first = *group.chunks[0];
  uint32_t rows = 0;
  for (const Chunk* chunk : group.chunks) rows += chunk->rows;
  if (!first.raw) {
    const std::optional<std::vector<uint32_t>> wanted = WantedRowsOf(group.chunks);
    EncodeOptions options;
    if (wanted) options.rows = *wanted;
    return group.encoder->Run(IsText(first) ? SendCells(executor, first) : SendArrow(executor, group.chunks), rows,
                              options);
  }
  // The operators do not wait to hear that the text is usual, as it nearly always is.
  const DeviceCells cells = SendRawText(executor, group.chunks);
  group.encoder->Run(cells.columns, rows, {});
  executor.Fetch(cells.is_unusual, 1, [&](const uint8_t* flag) { group.is_unusual = *flag != 0; });
}

void QueuedBlock::SetResults(const ChunkGroup& group) {
  const std::vector<uint32_t>& bad_rows = group.encoder->bad_rows();
  auto bad = bad_rows.begin();
  uint32_t first_row = 0;
  for (const Chunk* chunk : group.chunks) {
    EncodedRows& own = results_[chunk - chunks_.data()] = {group.encoded, chunk->CountWanted(), first_row};
    first_row += own.rows;
    for (; bad != bad_rows.end() && *bad < first_row; ++bad) own.bad_rows.push_back(*bad - own.first_row);
  }
}

}  // namespace serrate
