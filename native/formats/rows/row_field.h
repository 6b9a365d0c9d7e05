#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace serrate {

/// The name and type of a column that is written, or of a part of one. Any item may be null.
struct RowField {
  enum Kind : uint8_t {
    kNull,
    kBool,
    kInt,
    kUint,
    kFloat,
    kDecimal,
    /// Days in 4 bytes, or milliseconds in 8.
    kDate,
    kTime,
    kTimestamp,
    kDuration,
    kFixedBinary,
    kText,
    kBinary,
    /// Text that is JSON already.
    kJson,
    kList,
    /// A list of structs, each with a key and a value.
    kMap,
    kStruct,
  };

  bool IsBytes() const { return kind == kText || kind == kBinary || kind == kJson; }
  bool IsList() const { return kind == kList || kind == kMap; }

  std::string name;
  Kind kind = kNull;
  /// The bytes of a value, or of an offset.
  uint32_t width = 0;
  /// The decimal places of a decimal, or of the second in a time.
  int32_t scale = 0;
  uint32_t precision = 0;
  bool is_utc = false;
  /// For fixed binary of 16 bytes.
  bool is_uuid = false;
  std::vector<RowField> children;
};

}  // namespace serrate
