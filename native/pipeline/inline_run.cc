#include "pipeline/inline_run.h"

#include <algorithm>
#include <utility>

#include "input/arrow_import.h"
#include "pipeline/batch_cutter.h"

namespace serrate {

MeasuredBatch EncodeInline(const Engine& engine, std::span<const ArrowBatch> batches, uint32_t block_rows,
                           bool skips_bad_rows) {
  Arena arena(MakeHostMemory());
  BatchCutter cutter({});
  uint64_t first_row = 0;
  try {
    for (const ArrowBatch& batch : batches) {
      for (uint32_t begin = 0; begin < batch.rows;) {
        const uint32_t rows = std::min(BlockRowsOf(batch, block_rows), batch.rows - begin);
        const EncodedRows encoded = engine.Encode(ImportRows(batch, begin, begin + rows, arena));
        if (!encoded.errors.empty() && !skips_bad_rows) throw Error(encoded.errors[0]);
        cutter.Add(encoded);
        begin += rows;
        first_row += rows;
      }
    }
  } catch (Error& error) {
    if (error.row) *error.row += first_row;
    throw;
  }
  cutter.Finish();
  std::vector<Slice> slices = cutter.batches().empty() ? std::vector<Slice>{} : std::move(cutter.batches()[0].slices);
  return engine.main.backend->Measure(*engine.main.program, std::move(slices));
}

}  // namespace serrate
