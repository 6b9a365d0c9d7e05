#include "pipeline/inline_run.h"

#include <utility>

#include "formats/arrow/arrow_blocks.h"
#include "pipeline/batch_cutter.h"
#include "pipeline/row_hashes.h"

namespace serrate {

MeasuredBatch EncodeInline(const Engine& engine, std::span<const ArrowBatch> batches, uint32_t block_rows,
                           bool skips_bad_rows, const DrawKey& draw_key, Destination destination) {
  Arena arena(MakeHostMemory());
  BatchCutter cutter({});
  for (const ArrowBlock& block : BlocksOf(batches, block_rows)) {
    block.Read(arena, [&](Chunk chunk) {
      if (engine.reads_row_hashes()) AppendRowHashes(chunk, "", block.first_row, arena);
      const EncodedRows encoded = engine.Encode(chunk);
      if (!encoded.errors.empty() && !skips_bad_rows) throw Error(encoded.errors[0]);
      cutter.Add(encoded);
    });
  }
  MeasuredBatch batch(cutter.Take(/*is_last=*/true).value_or(CutBatch()).slices,
                      engine.main.program->plan().outputs.size());
  engine.main.backend->Measure(*engine.main.program, std::array{&batch}, draw_key, destination);
  return batch;
}

}  // namespace serrate
