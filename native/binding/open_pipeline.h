#pragma once

#include <napi.h>

#include <memory>
#include <utility>

#include "binding/environment.h"
#include "binding/handle.h"
#include "binding/values.h"
#include "pipeline/pipeline.h"

namespace serrate {

inline Napi::Value OpenPipeline(Napi::Env env, const Fields& options, std::unique_ptr<Sink> sink,
                                bool reads_row_hashes = false) {
  const auto pipeline =
      std::make_shared<Pipeline>(Pipeline::Options{options.Index("threads"), options.Flag("skipsBadRows"),
                                                   !options.Flag("cannotSkip"), reads_row_hashes},
                                 std::move(sink));
  Environment::Of(env).Watch(pipeline);
  return Wrap(env, pipeline);
}

}  // namespace serrate
