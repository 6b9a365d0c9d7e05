#include "formats/parquet/schema.h"

#include <array>
#include <optional>
#include <string_view>
#include <utility>

namespace serrate::parquet {
namespace {

constexpr size_t kMostElements = 1'000'000;
/// In Parquet's own nodes, of which a list takes two. Levels then fit a byte.
constexpr uint32_t kMostDepth = 100;

/// A SchemaElement. Its annotation is an Arrow format, which may not suit its physical type.
struct Element {
  std::optional<std::string> name;
  std::optional<PhysicalType> physical;
  uint32_t length = 0;
  Repetition repetition = Repetition::kRequired;
  uint32_t child_count = 0;
  std::string annotation;
};

std::string DecimalFormat(int64_t precision, int64_t scale) {
  constexpr int64_t kMostDigits128 = 38;
  constexpr int64_t kMostDigits256 = 76;
  if (precision < 1 || precision > kMostDigits256 || scale < -kMostDigits256 || scale > kMostDigits256) return "";
  return "d:" + std::to_string(precision) + ',' + std::to_string(scale) + (precision > kMostDigits128 ? ",256" : "");
}

std::string ReadDecimalType(ThriftReader& thrift) {
  int64_t scale = 0;
  int64_t precision = 0;
  thrift.Struct([&](int32_t id) {
    if (id == 1) scale = thrift.Integer();
    if (id == 2) precision = thrift.Integer();
  });
  return DecimalFormat(precision, scale);
}

std::string ReadTimeType(ThriftReader& thrift, bool is_timestamp) {
  bool is_utc = false;
  int32_t unit = 0;
  thrift.Struct([&](int32_t id) {
    if (id == 1) is_utc = thrift.Bool();
    if (id == 2) thrift.Struct([&](int32_t choice) { unit = choice; });
  });
  if (unit < 1 || unit > 3) return "";
  const char letter = std::string_view("mun")[unit - 1];
  return is_timestamp ? std::string("ts") + letter + (is_utc ? ":UTC" : ":") : std::string("tt") + letter;
}

std::string ReadIntegerType(ThriftReader& thrift) {
  int64_t bits = 0;
  bool is_signed = true;
  thrift.Struct([&](int32_t id) {
    if (id == 1) bits = thrift.Integer();
    if (id == 2) is_signed = thrift.Bool();
  });
  const size_t place = bits == 8 ? 0 : bits == 16 ? 1 : bits == 32 ? 2 : 3;
  return {std::string_view(is_signed ? "csil" : "CSIL")[place]};
}

/// Empty for one that says nothing of the Arrow type.
std::string ReadLogicalType(ThriftReader& thrift) {
  enum Id : uint8_t { kDecimal = 5, kTime = 7, kTimestamp = 8, kInteger = 10 };
  constexpr std::array kById = {"", "u", "+m", "+l", "z", "", "tdD", "", "", "", "", "n", "u", "z", "uuid", "e"};
  std::string format;
  thrift.Struct([&](int32_t id) {
    format = id == kDecimal                      ? ReadDecimalType(thrift)
             : id == kTime || id == kTimestamp   ? ReadTimeType(thrift, id == kTimestamp)
             : id == kInteger                    ? ReadIntegerType(thrift)
             : id >= 0 && id < std::ssize(kById) ? kById[id]
                                                 : "";
  });
  return format;
}

Element ReadElement(ThriftReader& thrift) {
  enum Id : uint8_t {
    kType = 1,
    kLength,
    kRepetition,
    kName,
    kChildren,
    kConverted,
    kScale,
    kPrecision,
    kLogical = 10
  };
  constexpr uint32_t kConvertedDecimal = 5;
  constexpr std::array kByConvertedType = {"u",       "+m", "+m", "+l", "z", "",  "tdD", "ttm", "ttu", "tsm:UTC",
                                           "tsu:UTC", "C",  "S",  "I",  "L", "c", "s",   "i",   "l",   "u"};
  Element element;
  uint32_t converted = UINT32_MAX;
  int64_t scale = 0;
  int64_t precision = 0;
  thrift.Struct([&](int32_t id) {
    if (id == kType) element.physical = thrift.Enum<PhysicalType>();
    if (id == kLength) element.length = static_cast<uint32_t>(std::clamp<int64_t>(thrift.Integer(), 0, INT32_MAX));
    if (id == kRepetition) element.repetition = thrift.Enum<Repetition>();
    if (id == kName) element.name = thrift.Text();
    if (id == kChildren) element.child_count = thrift.Size();
    if (id == kConverted) converted = thrift.Size();
    if (id == kScale) scale = thrift.Integer();
    if (id == kPrecision) precision = thrift.Integer();
    if (id == kLogical) element.annotation = ReadLogicalType(thrift);
  });
  RequireValid(element.name && element.repetition <= Repetition::kRepeated, "its schema is malformed");
  if (element.annotation.empty() && converted < kByConvertedType.size()) {
    element.annotation = converted == kConvertedDecimal ? DecimalFormat(precision, scale) : kByConvertedType[converted];
  }
  return element;
}

/// Sets the format and width. An annotation that does not suit the physical type is passed over.
void SetLeafType(const Element& element, SchemaNode& node) {
  const std::string& wanted = element.annotation;
  const auto choose = [&](uint32_t width, const std::string& plain, std::initializer_list<std::string_view> others) {
    const auto suits = [&](std::string_view other) { return wanted.starts_with(other); };
    node.width = width;
    node.format = wanted == "n" || std::ranges::any_of(others, suits) ? wanted : plain;
  };
  node.physical = *element.physical;
  switch (node.physical) {
    case PhysicalType::kBoolean:
      return choose(1, "b", {});
    case PhysicalType::kInt32:
      return choose(4, "i", {"c", "C", "s", "S", "I", "tdD", "ttm", "d:"});
    case PhysicalType::kInt64:
      return choose(8, "l", {"L", "ts", "ttu", "ttn", "d:"});
    case PhysicalType::kInt96:
      return choose(12, "tsn:", {});
    case PhysicalType::kFloat:
      return choose(4, "f", {});
    case PhysicalType::kDouble:
      return choose(8, "g", {});
    case PhysicalType::kByteArray:
      return choose(0, "z", {wanted == "u" ? "u" : "d:"});
    case PhysicalType::kFixedByteArray: {
      const uint32_t length = element.length;
      RequireValid(length > 0, "a column's values have no length");
      return choose(length, "w:" + std::to_string(length), {"d:", length == 16 ? "uuid" : length == 2 ? "e" : "d:"});
    }
  }
  RefuseDamaged("a column has an unknown type");
}

/// Turns the elements, which are listed depth first, into nodes.
class TreeBuilder {
 public:
  explicit TreeBuilder(std::vector<Element> elements) : elements_(std::move(elements)) {}

  Schema Build() {
    Schema schema{.columns = Fields(Next(), {}, 0)};
    RequireValid(next_ == elements_.size(), "its schema is not one tree");
    schema.leaf_count = leaf_count_;
    return schema;
  }

 private:
  const Element& Peek() const {
    RequireValid(next_ < elements_.size(), "its schema is not one tree");
    return elements_[next_];
  }

  const Element& Next() { return Peek(), elements_[next_++]; }

  static bool HasLeaves(const SchemaNode& node) { return node.format[0] != '+' || !node.children.empty(); }

  static NodeLevels ItemLevels(NodeLevels list) {
    const auto level = static_cast<uint8_t>(list.defined + 1);
    return {static_cast<uint8_t>(list.repetition + 1), level, level};
  }

  static SchemaNode ListOf(const std::string& name, NodeLevels levels, SchemaNode item) {
    SchemaNode list{name, "+l", levels};
    if (HasLeaves(item)) list.children.push_back(std::move(item));
    return list;
  }

  std::vector<SchemaNode> Fields(const Element& group, NodeLevels levels, uint32_t depth) {
    std::vector<SchemaNode> fields;
    for (uint32_t child = 0; child < group.child_count; ++child) {
      SchemaNode field = Field(levels, depth + 1);
      if (HasLeaves(field)) fields.push_back(std::move(field));
    }
    return fields;
  }

  /// A repeated element outside a list or map is itself a list, which is never null.
  SchemaNode Field(NodeLevels levels, uint32_t depth) {
    const Element& element = Next();
    if (element.repetition == Repetition::kRepeated) {
      return ListOf(*element.name, levels, Value(element, ItemLevels(levels), depth));
    }
    if (element.repetition == Repetition::kOptional) ++levels.defined;
    return Value(element, levels, depth);
  }

  /// One value of an element, whose repetition the levels allow for.
  SchemaNode Value(const Element& element, NodeLevels levels, uint32_t depth) {
    if (depth > kMostDepth) {
      throw Error(ErrorCode::kLimit, "a Parquet column is nested over 100 deep. Write the file without it.");
    }
    SchemaNode node{*element.name, "+s", levels};
    if (element.child_count == 0 && element.physical) {
      node.leaf = leaf_count_++;
      SetLeafType(element, node);
      return node;
    }
    if (element.annotation.starts_with('+') && element.child_count == 1 && Peek().repetition == Repetition::kRepeated) {
      return ListOrMap(element, levels, depth);
    }
    node.children = Fields(element, levels, depth);
    return node;
  }

  SchemaNode ListOrMap(const Element& element, NodeLevels levels, uint32_t depth) {
    const Element& repeated = Next();
    const bool is_map = element.annotation == "+m";
    // In the forms of older writers, the repeated element is the item itself.
    const bool wraps_item = repeated.child_count == 1 &&
                            (is_map || (Peek().repetition != Repetition::kRepeated && repeated.name != "array" &&
                                        repeated.name != *element.name + "_tuple"));
    SchemaNode item =
        wraps_item ? Field(ItemLevels(levels), depth + 2) : Value(repeated, ItemLevels(levels), depth + 1);
    const bool has_pairs = is_map && !wraps_item && item.format == "+s" && item.children.size() == 2;
    SchemaNode list = ListOf(*element.name, levels, std::move(item));
    if (has_pairs) list.format = "+m";
    return list;
  }

  const std::vector<Element> elements_;
  size_t next_ = 0;
  uint32_t leaf_count_ = 0;
};

}  // namespace

Schema ReadSchema(ThriftReader& thrift) {
  std::vector<Element> elements;
  thrift.List([&] {
    if (elements.size() == kMostElements) {
      throw Error(ErrorCode::kLimit, "a Parquet schema has over a million fields. Write the file with fewer.");
    }
    elements.push_back(ReadElement(thrift));
  });
  return TreeBuilder(std::move(elements)).Build();
}

}  // namespace serrate::parquet
