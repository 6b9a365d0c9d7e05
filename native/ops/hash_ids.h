#pragma once

#include <cstdint>

#include "ops/farmhash.h"
#include "ops/hash.h"
#include "ops/ids.h"

namespace serrate {

struct HashBuckets {
  uint64_t buckets = 1;
  bool uses_farmhash = false;

  SERRATE_HOST_DEVICE Outcome operator()(Bytes key, int64_t& id) const {
    id = static_cast<int64_t>((uses_farmhash ? Fingerprint64(key) : Murmur64a(key)) % buckets);
    return Outcome::kOk;
  }
};

struct HashOp : IdsOperator {
  static constexpr std::string_view kName = "hash";
  using DeferredKernels = KernelList<KeyKernel<HashBuckets>>;

  HashOp(const Params& params, Constants& constants)
      : IdsOperator(params, constants),
        keys(ReadKeyRule(params["keys"], constants)),
        buckets{params.Uint64("buckets"), params["function"].text == "farmhash"} {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    Defer(run, KeyKernel<HashBuckets>{run.Input(0).leaves, keys, buckets, Allocate(run)});
  }

  KeyRule keys;
  HashBuckets buckets;
};

}  // namespace serrate
