// The enumerations of parquet.thrift, with its numbers.
#pragma once

#include <cstdint>
#include <string_view>

namespace serrate::parquet {

constexpr std::string_view kMagic = "PAR1";

enum class PhysicalType : uint8_t { kBoolean, kInt32, kInt64, kInt96, kFloat, kDouble, kByteArray, kFixedByteArray };

enum class Repetition : uint8_t { kRequired, kOptional, kRepeated };

enum class Encoding : uint8_t {
  kPlain = 0,
  kPlainDictionary = 2,
  kRle = 3,
  kBitPacked = 4,
  kDeltaBinaryPacked = 5,
  kDeltaLengthByteArray = 6,
  kDeltaByteArray = 7,
  kRleDictionary = 8,
  kByteStreamSplit = 9,
};

enum class Codec : uint8_t { kNone, kSnappy, kGzip, kLzo, kBrotli, kLz4Hadoop, kZstd, kLz4Raw };

enum class PageType : uint8_t { kData, kIndex, kDictionary, kDataV2 };

/// The type of a value in Thrift's compact protocol.
enum class ThriftType : uint8_t {
  kStop,
  kTrue,
  kFalse,
  kByte,
  kInt16,
  kInt32,
  kInt64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct,
  kUuid,
};

}  // namespace serrate::parquet
