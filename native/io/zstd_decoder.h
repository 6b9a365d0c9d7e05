#pragma once

#include <cstdint>
#include <span>

#include "io/zstd.h"

namespace serrate {

/// Decodes zstd frames, one after another, and passes over skippable ones. A window may have up to 128 MiB.
class ZstdDecoder {
 public:
  /// Throws where the machine has no zstd.
  ZstdDecoder();
  ~ZstdDecoder() { zstd_.free_context(context_); }
  ZstdDecoder(const ZstdDecoder&) = delete;
  ZstdDecoder& operator=(const ZstdDecoder&) = delete;

  /// Drops from both spans what it used and what it filled. It stops once `to` is full, or it needs more input.
  void Decode(std::span<const uint8_t>& from, std::span<uint8_t>& to);
  /// Throws if the input may not end here.
  void CheckEnd() const;
  /// Whether decoding with no more input could fill anything.
  bool may_have_output() const { return may_have_output_; }

 private:
  const Zstd& zstd_ = Zstd::Load();
  Zstd::Context* const context_ = zstd_.create_context();
  bool is_in_frame_ = false;
  bool may_have_output_ = false;
};

}  // namespace serrate
