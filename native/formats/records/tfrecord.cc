#include "formats/records/tfrecord.h"

#include <algorithm>
#include <bit>

#include "formats/records/crc32c.h"
#include "formats/records/protobuf.h"

namespace serrate {
namespace {

/// Field numbers in example.proto and feature.proto.
constexpr uint8_t kFeatures = 1;
constexpr uint8_t kEntry = 1;
constexpr uint8_t kName = 1;
constexpr uint8_t kFeature = 2;
constexpr uint8_t kFloatList = 2;
constexpr uint8_t kInt64List = 3;
constexpr uint8_t kValues = 1;

/// The length, its check and the payload's check.
constexpr size_t kFrameBytes = 16;

/// The contents of each message around one field's values, from the inside out.
struct Nesting {
  size_t values_bytes;
  size_t list_bytes;
  size_t feature_bytes;
  size_t entry_bytes;
};

Nesting NestingOf(const BatchField& field, uint32_t first_row, uint32_t end_row) {
  size_t size_bytes = 0;
  if (field.type != LeafType::kFloat32) {
    field.ForEach(first_row, end_row, [&](auto value) { size_bytes += VarintBytes(static_cast<int64_t>(value)); });
  } else if (field.offsets.empty()) {
    size_bytes = sizeof(float) * field.width * (end_row - first_row);
  } else {
    size_bytes = sizeof(float) * (field.End(end_row - 1) - field.Begin(first_row));
  }
  const size_t feature_bytes = FieldBytes(PackedBytes(size_bytes));
  return {size_bytes, PackedBytes(size_bytes), feature_bytes,
          FieldBytes(field.name.size()) + FieldBytes(feature_bytes)};
}

void WriteEntry(const BatchField& field, const Nesting& nesting, uint32_t first_row, uint32_t end_row,
                WireWriter& writer) {
  // A copy that no store can alias stays in registers.
  WireWriter wire = writer;
  const bool is_float = field.type == LeafType::kFloat32;
  wire.Open(kEntry, nesting.entry_bytes);
  wire.Text(kName, field.name);
  wire.Open(kFeature, nesting.feature_bytes);
  wire.Open(is_float ? kFloatList : kInt64List, nesting.list_bytes);
  wire.OpenPacked(kValues, nesting.values_bytes);
  if (is_float) {
    field.ForEach(first_row, end_row, [&](auto value) { wire.Fixed(static_cast<float>(value)); });
  } else {
    field.ForEach(first_row, end_row, [&](auto value) { wire.Varint(static_cast<int64_t>(value)); });
  }
  writer = wire;
}

}  // namespace

size_t WriteRecords(const Examples& examples, std::span<uint8_t> buffer) {
  constexpr uint32_t kCrcMask = 0xA282EAD8;
  const std::vector<BatchField>& fields = examples.fields;
  for (const BatchField& field : fields) field.Check(examples.first_row, examples.end_row);
  WireWriter wire(buffer);
  const auto add_check_since = [&](const uint8_t* start) {
    wire.Fixed<uint32_t>(std::rotr(Crc32c({start, wire.at()}, examples.instruction_set), 15) + kCrcMask);
  };
  std::vector<Nesting> nestings(fields.size());
  for (uint32_t row = examples.first_row; row < examples.end_row;) {
    const uint32_t end_row = row + std::min(examples.record_rows, examples.end_row - row);
    size_t features_bytes = 0;
    for (size_t at = 0; at < fields.size(); ++at) {
      nestings[at] = NestingOf(fields[at], row, end_row);
      features_bytes += FieldBytes(nestings[at].entry_bytes);
    }
    const size_t payload_bytes = FieldBytes(features_bytes);
    if (payload_bytes > INT32_MAX)
      throw Error(ErrorCode::kLimit, "protobuf reads under 2 GiB a record. Lower prebatch.");
    wire.Reserve(kFrameBytes + payload_bytes);
    const uint8_t* start = wire.at();
    wire.Fixed<uint64_t>(payload_bytes);
    add_check_since(start);
    start = wire.at();
    wire.Open(kFeatures, features_bytes);
    for (size_t at = 0; at < fields.size(); ++at) WriteEntry(fields[at], nestings[at], row, end_row, wire);
    add_check_since(start);
    row = end_row;
  }
  return wire.written_bytes();
}

}  // namespace serrate
