#include "formats/parquet/write_schema.h"

#include <bit>
#include <cmath>
#include <optional>

#include "core/error.h"

namespace serrate::parquet::writing {
namespace {

/// A level is kept in a byte, and each list adds two.
constexpr size_t kMostDepth = 100;

/// The members of parquet.thrift's union LogicalType.
enum Logical : uint8_t {
  kString = 1,
  kMap,
  kList,
  kDecimal = 5,
  kDate,
  kTime,
  kTimestamp,
  kInteger = 10,
  kUnknown,
  kUuid = 14,
  kFloat16
};
/// The older ConvertedType. Those for other units and widths follow the first of each kind.
enum Converted : uint8_t {
  kOldUtf8,
  kOldMap,
  kOldList = 3,
  kOldDecimal = 5,
  kOldDate,
  kOldTimestampMillis = 9,
  kOldUint8 = 11,
  kOldInt8 = 15
};

uint32_t DecimalBytes(uint32_t precision) {
  return static_cast<uint32_t>(std::ceil((precision * std::log2(10.0) + 1) / 8));
}

PhysicalType PhysicalTypeOf(const RowField& field) {
  switch (field.kind) {
    case RowField::kBool:
      return PhysicalType::kBoolean;
    case RowField::kFloat:
      return field.width == 2   ? PhysicalType::kFixedByteArray
             : field.width == 4 ? PhysicalType::kFloat
                                : PhysicalType::kDouble;
    case RowField::kDecimal:
      return field.precision <= 9    ? PhysicalType::kInt32
             : field.precision <= 18 ? PhysicalType::kInt64
                                     : PhysicalType::kFixedByteArray;
    case RowField::kDate:
      return PhysicalType::kInt32;
    case RowField::kFixedBinary:
      return PhysicalType::kFixedByteArray;
    default:
      return field.IsBytes()    ? PhysicalType::kByteArray
             : field.width == 8 ? PhysicalType::kInt64
                                : PhysicalType::kInt32;
  }
}

uint32_t FixedBytesOf(const RowField& field) {
  return field.kind == RowField::kDecimal ? DecimalBytes(field.precision) : field.width;
}

/// Empty where Parquet holds it.
std::string WhyRefused(const RowField& field, size_t depth) {
  if (depth > kMostDepth) return "types that are nested over " + std::to_string(kMostDepth) + " deep";
  if (field.kind == RowField::kStruct && field.children.empty()) return "empty structs";
  if (field.kind == RowField::kFixedBinary && field.width == 0) return "fixed binary of no bytes";
  if (field.kind != RowField::kDecimal) return {};
  const bool is_held = field.precision > 0 && DecimalBytes(field.precision) <= field.width && field.scale >= 0 &&
                       static_cast<uint32_t>(field.scale) <= field.precision;
  return is_held
             ? ""
             : "decimals of precision " + std::to_string(field.precision) + " and scale " + std::to_string(field.scale);
}

/// Calls `visit` with each step below a field, and the name that Parquet gives it.
template <class Visit>
void ForEachChild(const PathStep& parent, const Visit& visit) {
  const RowField& field = *parent.field;
  for (uint32_t place = 0; place < field.children.size(); ++place) {
    const RowField& child = field.children[place];
    if (field.kind == RowField::kMap) {
      visit(PathStep{&child, place, false, true}, "key_value");
    } else if (parent.is_entries) {
      visit(PathStep{&child, place, place > 0, false}, place == 0 ? "key" : "value");
    } else {
      visit(PathStep{&child, place, true, false}, field.kind == RowField::kList ? "item" : child.name);
    }
  }
}

void AddLeaves(const PathStep& step, const std::string& name, LeafColumn leaf, std::vector<LeafColumn>& leaves) {
  const RowField& field = *step.field;
  leaf.path.push_back(step);
  if (const std::string why = WhyRefused(field, leaf.path.size()); !why.empty()) {
    Error error(ErrorCode::kBadData, "Parquet cannot hold " + why + ". Cast the column, or leave it out.");
    error.input = leaf.path[0].place;
    throw Error(error);
  }
  leaf.names.push_back(name);
  if (field.kind == RowField::kList) leaf.names.emplace_back("list");
  leaf.most_definition += (step.is_optional ? 1 : 0) + (field.IsList() ? 1 : 0);
  leaf.most_repetition += field.IsList() ? 1 : 0;
  ForEachChild(step, [&](const PathStep& child, const std::string& own) { AddLeaves(child, own, leaf, leaves); });
  if (!field.children.empty()) return;
  leaf.type = PhysicalTypeOf(field);
  leaf.size_bytes = FixedBytesOf(field);
  leaves.push_back(std::move(leaf));
}

/// Parquet has no unit of whole seconds, so those are written as milliseconds.
void WriteTimeType(const RowField& field, ThriftWriter& thrift) {
  const int unit = field.scale <= 3 ? 0 : field.scale / 3 - 1;
  if (field.is_utc && unit < 2) thrift.Int32(6, kOldTimestampMillis + unit);
  thrift.Struct(10, [&] {
    thrift.Struct(field.kind == RowField::kTime ? kTime : kTimestamp, [&] {
      thrift.Bool(1, field.is_utc);
      thrift.Struct(2, [&] { thrift.EmptyStruct(1 + unit); });
    });
  });
}

void WriteIntegerType(const RowField& field, ThriftWriter& thrift) {
  const bool is_signed = field.kind == RowField::kInt;
  if (is_signed && field.width >= 4) return;
  thrift.Int32(6, (is_signed ? kOldInt8 : kOldUint8) + std::countr_zero(field.width));
  thrift.Struct(10, [&] {
    thrift.Struct(kInteger, [&] {
      thrift.Byte(1, 8 * field.width);
      thrift.Bool(2, is_signed);
    });
  });
}

void WriteDecimalType(const RowField& field, ThriftWriter& thrift) {
  const auto write_digits = [&](int first_id) {
    thrift.Int32(first_id, field.scale);
    thrift.Int32(first_id + 1, field.precision);
  };
  thrift.Int32(6, kOldDecimal);
  write_digits(7);
  thrift.Struct(10, [&] { thrift.Struct(kDecimal, [&] { write_digits(1); }); });
}

/// The fields of a SchemaElement from `converted_type` on.
void WriteLogicalType(const RowField& field, ThriftWriter& thrift) {
  const auto write = [&](Logical logical, std::optional<Converted> converted = std::nullopt) {
    if (converted) thrift.Int32(6, *converted);
    thrift.Struct(10, [&] { thrift.EmptyStruct(logical); });
  };
  switch (field.kind) {
    case RowField::kNull:
      return write(kUnknown);
    case RowField::kInt:
    case RowField::kUint:
      return WriteIntegerType(field, thrift);
    case RowField::kFloat:
      return field.width == 2 ? write(kFloat16) : void();
    case RowField::kDecimal:
      return WriteDecimalType(field, thrift);
    case RowField::kDate:
      return write(kDate, kOldDate);
    case RowField::kTime:
    case RowField::kTimestamp:
      return WriteTimeType(field, thrift);
    case RowField::kFixedBinary:
      return field.is_uuid ? write(kUuid) : void();
    case RowField::kText:
      return write(kString, kOldUtf8);
    case RowField::kList:
      return write(kList, kOldList);
    case RowField::kMap:
      return write(kMap, kOldMap);
    default:
      return;
  }
}

void WriteElements(const PathStep& step, const std::string& name, ThriftWriter& thrift) {
  const RowField& field = *step.field;
  thrift.StructItem([&] {
    if (field.children.empty()) thrift.Int32(1, PhysicalTypeOf(field));
    if (PhysicalTypeOf(field) == PhysicalType::kFixedByteArray) thrift.Int32(2, FixedBytesOf(field));
    thrift.Int32(3, step.is_entries    ? Repetition::kRepeated
                    : step.is_optional ? Repetition::kOptional
                                       : Repetition::kRequired);
    thrift.Binary(4, name);
    if (!field.children.empty()) thrift.Int32(5, field.children.size());
    WriteLogicalType(field, thrift);
  });
  if (field.kind == RowField::kList) {
    thrift.StructItem([&] {
      thrift.Int32(3, Repetition::kRepeated);
      thrift.Binary(4, "list");
      thrift.Int32(5, 1);
    });
  }
  ForEachChild(step, [&](const PathStep& child, const std::string& own) { WriteElements(child, own, thrift); });
}

size_t CountElements(std::span<const RowField> fields) {
  size_t count = 0;
  for (const RowField& field : fields) count += (field.kind == RowField::kList ? 2 : 1) + CountElements(field.children);
  return count;
}

}  // namespace

std::vector<LeafColumn> LeafColumnsOf(std::span<const RowField> fields) {
  std::vector<LeafColumn> leaves;
  for (uint32_t place = 0; place < fields.size(); ++place)
    AddLeaves({&fields[place], place, true, false}, fields[place].name, {}, leaves);
  return leaves;
}

void WriteSchema(std::span<const RowField> fields, int id, ThriftWriter& thrift) {
  thrift.List(id, ThriftType::kStruct, 1 + CountElements(fields));
  thrift.StructItem([&] {
    thrift.Binary(4, "schema");
    thrift.Int32(5, fields.size());
  });
  for (uint32_t place = 0; place < fields.size(); ++place)
    WriteElements({&fields[place], place, true, false}, fields[place].name, thrift);
}

}  // namespace serrate::parquet::writing
