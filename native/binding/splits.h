#pragma once

#include <functional>
#include <memory>

#include "binding/read_arrow.h"
#include "formats/arrow/arrow_reader.h"
#include "io/byte_stream.h"
#include "io/random_access.h"
#include "pipeline/pipeline.h"

namespace serrate {

/// Where JavaScript pushes a split's data. It does not own the reader, so that the pipeline's end returns every lease.
struct SplitChannel {
  std::weak_ptr<Pipeline> pipeline;
  std::weak_ptr<PushedStream> bytes;
  std::weak_ptr<ArrowReader> batches;
  std::weak_ptr<RemoteFile> remote;
  ArrowBatchReader descriptions;

  void Change(const std::function<void()>& change) const {
    if (const std::shared_ptr<Pipeline> owner = pipeline.lock()) owner->Change([&](Sink&) { change(); });
  }
};

FileStamp FileIn(const Fields& split);
std::shared_ptr<SplitReader> OpenParquetSplit(const Fields& split, SplitChannel& channel);

}  // namespace serrate
