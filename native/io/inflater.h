#pragma once

#include <zlib.h>

#include <cstdint>
#include <optional>
#include <span>

namespace serrate {

/// Inflates gzip members, one after another, with the zlib that Node carries.
class Inflater {
 public:
  /// How far back deflate data may refer.
  static constexpr size_t kWindowBytes = size_t{1} << MAX_WBITS;

  /// At the start of a file.
  Inflater();
  ~Inflater() { inflateEnd(&zlib_); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  /// Starts between two deflate blocks instead: after `window`, and with the top bits of `last_byte`, of which there
  /// are at most 7. That member's checksum is then passed over.
  void Restart(std::span<const uint8_t> window, uint8_t last_byte, uint8_t unused_bits);

  /// Drops from both spans what it used and what it filled. `to` must have room. Where it stops between two blocks of
  /// a member, as it does at each if asked to, it returns how many bits of the last byte are unused.
  std::optional<uint8_t> Step(std::span<const uint8_t>& from, std::span<uint8_t>& to, bool stops_at_blocks);

  bool is_in_member() const { return is_in_member_ || trailer_bytes_ > 0; }
  /// Whether a step with no input could fill anything.
  bool may_have_output() const { return may_have_output_; }

 private:
  z_stream zlib_ = {};
  bool is_in_member_ = false;
  bool is_restarted_ = false;
  bool may_have_output_ = false;
  /// Still to be passed over, after a member that was restarted.
  size_t trailer_bytes_ = 0;
};

}  // namespace serrate
