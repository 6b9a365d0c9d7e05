#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "formats/parquet/byte_cursor.h"
#include "formats/parquet/format.h"

namespace serrate::parquet {

/// Reads Thrift's compact protocol, starting at a struct. Each call takes the value at hand, which must be of its type.
/// A value that no call takes is passed over.
class ThriftReader {
 public:
  explicit ThriftReader(std::span<const uint8_t> bytes) : cursor_(bytes) {}

  std::span<const uint8_t> rest() const { return cursor_.rest(); }

  /// Calls `on_field` with the id of each field.
  template <class OnField>
  void Struct(const OnField& on_field) {
    Enter(type_ == ThriftType::kStruct);
    for (int32_t id = 0;;) {
      const auto header = cursor_.TakeValue<uint8_t>();
      type_ = static_cast<ThriftType>(header & 15);
      if (type_ == ThriftType::kStop) break;
      id = static_cast<int16_t>(header >> 4 == 0 ? cursor_.TakeZigzag() : id + (header >> 4));
      on_field(id);
      Skip();
    }
    --depth_;
  }

  template <class OnItem>
  void List(const OnItem& on_item) {
    Enter(type_ == ThriftType::kList || type_ == ThriftType::kSet);
    const auto header = cursor_.TakeValue<uint8_t>();
    for (uint64_t left = header >> 4 == 15 ? cursor_.TakeVarint() : header >> 4; left > 0; --left) {
      StartItem(header & 15);
      on_item();
      Skip();
    }
    type_ = ThriftType::kStop;
    --depth_;
  }

  int64_t Integer() {
    const bool is_byte = type_ == ThriftType::kByte;
    Take(type_ >= ThriftType::kByte && type_ <= ThriftType::kInt64);
    return is_byte ? cursor_.TakeValue<int8_t>() : cursor_.TakeZigzag();
  }

  /// A size or count.
  uint32_t Size() {
    const int64_t size = Integer();
    RequireValid(size >= 0 && size <= INT32_MAX, "a size is out of range");
    return static_cast<uint32_t>(size);
  }

  /// A number past those of the enumeration stays past them.
  template <class T>
  T Enum() {
    return static_cast<T>(std::min<uint32_t>(Size(), UINT8_MAX));
  }

  bool Bool() {
    const bool is_true = type_ == ThriftType::kTrue;
    Take(is_true || type_ == ThriftType::kFalse);
    return is_true;
  }

  std::string Text() {
    const std::span<const uint8_t> bytes = Binary();
    return {bytes.begin(), bytes.end()};
  }

 private:
  static constexpr uint32_t kMostDepth = 32;

  void Take(bool is_of_type) {
    RequireValid(is_of_type, "its metadata is malformed");
    type_ = ThriftType::kStop;
  }

  void Enter(bool is_of_type) { Take(is_of_type && ++depth_ <= kMostDepth); }

  /// Unlike a field's, an item's bool takes a byte, so every item takes at least one.
  void StartItem(uint8_t type) {
    Take(type != 0);
    type_ = std::max(static_cast<ThriftType>(type), ThriftType::kByte);
  }

  std::span<const uint8_t> Binary() {
    Take(type_ == ThriftType::kBinary);
    return cursor_.Take(cursor_.TakeVarint());
  }

  void SkipMap() {
    Enter(true);
    const uint64_t size = cursor_.TakeVarint();
    const uint8_t types = size == 0 ? 0 : cursor_.TakeValue<uint8_t>();
    for (uint64_t entry = 0; entry < size; ++entry) {
      for (const int shift : {4, 0}) {
        StartItem(types >> shift & 15);
        Skip();
      }
    }
    --depth_;
  }

  void Skip() {
    switch (type_) {
      case ThriftType::kStop:
      case ThriftType::kTrue:
      case ThriftType::kFalse:
        return Take(true);
      case ThriftType::kByte:
      case ThriftType::kInt16:
      case ThriftType::kInt32:
      case ThriftType::kInt64:
        return void(Integer());
      case ThriftType::kDouble:
      case ThriftType::kUuid:
        cursor_.Take(type_ == ThriftType::kDouble ? 8 : 16);
        return Take(true);
      case ThriftType::kBinary:
        return void(Binary());
      case ThriftType::kList:
      case ThriftType::kSet:
        return List([] {});
      case ThriftType::kMap:
        return SkipMap();
      case ThriftType::kStruct:
        return Struct([](int32_t) {});
    }
    Take(false);
  }

  ByteCursor cursor_;
  /// Of the value at hand, or kStop once that has been taken.
  ThriftType type_ = ThriftType::kStruct;
  uint32_t depth_ = 0;
};

}  // namespace serrate::parquet
