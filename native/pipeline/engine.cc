#include "pipeline/engine.h"

#include <algorithm>
#include <utility>

#include "formats/text/cells.h"
#include "graph/error_messages.h"

namespace serrate {
namespace {

Error DescribeRow(const Runner& cpu, const Chunk& chunk, uint32_t row) {
  const auto broken = std::find_if(chunk.broken_rows.begin(), chunk.broken_rows.end(),
                                   [&](const BrokenRow& other) { return other.row == row; });
  if (broken != chunk.broken_rows.end()) {
    return broken->cause == BrokenRow::kWhereFault ? chunk.describe_where_fault(row) : DescribeBrokenRow(*broken);
  }

  Error error(ErrorCode::kDevice, R"(the GPU refused a row that the CPU accepts. Set device to "cpu".)");
  Fault fault;
  const auto describe = [&](const std::vector<uint32_t>& bad_rows, const std::vector<Column>& /*values*/) {
    if (!bad_rows.empty()) error = DescribeFault(*cpu.program, fault);
  };
  cpu.backend->Encode(*cpu.program, chunk, {.rows = std::span(&row, 1), .first_fault = &fault, .inspect = describe});
  if (error.code == ErrorCode::kDevice) throw std::move(error);
  return error;
}

void AddBrokenRows(const Chunk& chunk, EncodedRows& encoded) {
  std::vector<uint32_t>& bad_rows = encoded.bad_rows;
  for (const BrokenRow& broken : chunk.broken_rows) {
    uint32_t row = broken.row;
    if (chunk.wanted_rows) {
      const auto found = std::lower_bound(chunk.wanted_rows->begin(), chunk.wanted_rows->end(), row);
      if (found == chunk.wanted_rows->end() || *found != row) continue;
      row = found - chunk.wanted_rows->begin();
    }
    bad_rows.push_back(row);
    encoded.further_bad_lines += broken.lines - 1;
  }
  std::sort(bad_rows.begin(), bad_rows.end());
  bad_rows.erase(std::unique(bad_rows.begin(), bad_rows.end()), bad_rows.end());
}

void DescribeBadRows(const Runner& cpu, const Chunk& chunk, EncodedRows& encoded) {
  AddBrokenRows(chunk, encoded);
  for (size_t i = 0; i < std::min(encoded.bad_rows.size(), kDescribedBadRows); ++i) {
    const uint32_t row = chunk.wanted_rows ? (*chunk.wanted_rows)[encoded.bad_rows[i]] : encoded.bad_rows[i];
    Error& error = encoded.errors.emplace_back(DescribeRow(cpu, chunk, row));
    error.row = row;
    if (chunk.lines > 0) error.line = chunk.LineOf(row);
  }
}

}  // namespace

EncodedRows Engine::Encode(const Chunk& chunk, EncodeOptions options) const {
  if (chunk.CountWanted() == 0) return {};
  if (chunk.wanted_rows) options.rows = *chunk.wanted_rows;
  EncodedRows encoded = main.backend->Encode(*main.program, chunk, options);
  DescribeBadRows(cpu, chunk, encoded);
  return encoded;
}

PendingRows Engine::Queue(std::span<Chunk> chunks) const {
  return [this, chunks, pending = gpu()->Queue(*main.program, chunks)] {
    std::vector<EncodedRows> encoded = pending();
    for (size_t at = 0; at < chunks.size(); ++at) {
      if (!encoded[at].bad_rows.empty()) FindCells(chunks[at]);
      DescribeBadRows(cpu, chunks[at], encoded[at]);
    }
    return encoded;
  };
}

}  // namespace serrate
