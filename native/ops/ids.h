#pragma once

#include <cstdint>

#include "ops/farmhash.h"
#include "ops/hash.h"
#include "ops/id_output.h"
#include "ops/key.h"
#include "ops/lookup.h"

namespace serrate {

/// Leaves to ids by their keys.
template <class Map>
struct KeyKernel {
  Leaves leaves;
  KeyRule rule;
  Map map;
  IdOutput output;

  SERRATE_HOST_DEVICE Outcome IdOf(uint32_t leaf, int64_t& id) const {
    KeyBuffer buffer;
    Bytes key;
    const Outcome outcome = rule.ReadFilled(leaves, leaf, buffer, key);
    return outcome == Outcome::kOk ? map(key, id) : outcome;
  }

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    int64_t id = 0;
    const Outcome outcome = IdOf(leaf, id);
    output.Settle(leaves, leaf, outcome, id);
  }
};

using LookupKernel = KeyKernel<Lookup>;

struct HashBuckets {
  uint64_t buckets = 1;
  bool uses_farmhash = false;

  SERRATE_HOST_DEVICE Outcome operator()(Bytes key, int64_t& id) const {
    id = static_cast<int64_t>((uses_farmhash ? Fingerprint64(key) : Murmur64a(key)) % buckets);
    return Outcome::kOk;
  }
};

/// Leaves to the integers that they are.
struct IdentityKernel {
  Leaves leaves;
  KeyRule rule;
  uint64_t largest_id;
  IdOutput output;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    Value value = ValueAt(leaves, leaf);
    if (value.kind == Value::kMissing && rule.has_fill) value = TextValue(rule.fill);
    Integer id;
    Outcome outcome = ReadIntegerId(value, leaves.decimal, id);
    if (outcome == Outcome::kOk && (id.negative || id.magnitude > largest_id)) outcome = Outcome::kOutOfRange;
    output.Settle(leaves, leaf, outcome, static_cast<int64_t>(id.magnitude));
  }
};

/// Leaves to ids, given the id of each entry of their dictionary. Where that is kNoId, `whole` settles the leaf.
template <class Kernel>
struct DictionaryKernel {
  const void* entry_ids;
  Kernel whole;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    const uint32_t entry = whole.leaves.indices[leaf];
    int64_t id = kNoId;
    if (entry != kNoIndex) {
      id = whole.output.is_int64 ? static_cast<const int64_t*>(entry_ids)[entry]
                                 : static_cast<const int32_t*>(entry_ids)[entry];
    }
    if (id == kNoId) {
      whole(leaf);
    } else {
      whole.output.Put(leaf, id);
    }
  }
};

}  // namespace serrate
