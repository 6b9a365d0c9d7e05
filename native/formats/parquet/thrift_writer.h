#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "formats/parquet/format.h"

namespace serrate::parquet::writing {

/// Appends structs in Thrift's compact protocol. The fields of each must come in rising order.
class ThriftWriter {
 public:
  explicit ThriftWriter(std::string& bytes) : bytes_(bytes) {}

  void Bool(int id, bool value) { Field(id, value ? ThriftType::kTrue : ThriftType::kFalse); }

  void Byte(int id, uint8_t value) {
    Field(id, ThriftType::kByte);
    Put(value);
  }

  /// An integer or an enumerator.
  template <class T>
  void Int32(int id, T value) {
    Field(id, ThriftType::kInt32);
    IntItem(static_cast<int32_t>(value));
  }

  void Int64(int id, int64_t value) {
    Field(id, ThriftType::kInt64);
    IntItem(value);
  }

  void Binary(int id, std::string_view value) {
    Field(id, ThriftType::kBinary);
    BinaryItem(value);
  }

  /// `write` adds its fields.
  template <class Write>
  void Struct(int id, const Write& write) {
    Field(id, ThriftType::kStruct);
    StructItem(write);
  }

  void EmptyStruct(int id) {
    Struct(id, [] {});
  }

  /// That many items must follow.
  void List(int id, ThriftType type, size_t count) {
    constexpr size_t kLongList = 15;
    Field(id, ThriftType::kList);
    Put((count < kLongList ? count : kLongList) << 4 | static_cast<uint8_t>(type));
    if (count >= kLongList) PutVarint(count);
  }

  void IntItem(int64_t value) { PutVarint(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63)); }

  void BinaryItem(std::string_view value) {
    PutVarint(value.size());
    bytes_.append(value);
  }

  /// An item of a list, or a struct that stands alone.
  template <class Write>
  void StructItem(const Write& write) {
    const int outer_id = std::exchange(last_id_, 0);
    write();
    Put(static_cast<uint8_t>(ThriftType::kStop));
    last_id_ = outer_id;
  }

 private:
  /// No id that is written is over 15, so each fits beside its type.
  void Field(int id, ThriftType type) { Put((id - std::exchange(last_id_, id)) << 4 | static_cast<uint8_t>(type)); }

  void Put(uint8_t byte) { bytes_.push_back(static_cast<char>(byte)); }

  void PutVarint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) Put(value | 0x80);
    Put(value);
  }

  std::string& bytes_;
  int last_id_ = 0;
};

}  // namespace serrate::parquet::writing
