#pragma once

#include <cstdint>
#include <string>

#include "core/executor.h"
#include "core/utf8.h"
#include "ops/faults.h"
#include "ops/operator.h"
#include "ops/parse.h"

namespace serrate {

/// The items of a list as JSON, Python, NumPy or Spark print one. Each is bare, in quotes, or a list itself.
class ListReader {
 public:
  SERRATE_HOST_DEVICE static bool IsInBrackets(Bytes text) {
    return text.size >= 2 && text.data[0] == '[' && text.data[text.size - 1] == ']';
  }

  /// `list` is in brackets.
  SERRATE_HOST_DEVICE explicit ListReader(Bytes list) : at_(list.data + 1), end_(list.data + list.size - 1) {
    SkipSpaces();
    splits_at_spaces_ = IsFromNumPy();
  }

  SERRATE_HOST_DEVICE bool HasMore() const { return at_ < end_ && !is_malformed_; }
  SERRATE_HOST_DEVICE bool IsAtList() const { return *at_ == '['; }
  SERRATE_HOST_DEVICE bool IsAtWord() const {
    return !IsAtList() && !IsQuote(*at_) && *at_ != '-' && !parsing::IsDigit(*at_);
  }
  SERRATE_HOST_DEVICE bool is_malformed() const { return is_malformed_; }

  /// Writes the next item, unless `to` is null, and returns its size. A list stays as it is, and a null is empty.
  SERRATE_HOST_DEVICE uint32_t Next(uint8_t* to) {
    const bool is_wrapped = SkipScalarType();
    const uint32_t size = IsQuote(*at_) ? Unquote(to) : Copy(IsAtList() ? TakeList() : TakeBare(is_wrapped), to);
    if (is_wrapped) is_malformed_ = is_malformed_ || at_ == end_ || *at_++ != ')';
    const uint8_t* after = at_;
    SkipSpaces();
    if (at_ < end_ && *at_ == ',') ++at_;
    is_malformed_ = is_malformed_ || (at_ == after && at_ < end_);
    SkipSpaces();
    return size;
  }

 private:
  SERRATE_HOST_DEVICE static bool IsQuote(uint8_t byte) { return byte == '"' || byte == '\''; }

  SERRATE_HOST_DEVICE static uint32_t Copy(Bytes item, uint8_t* to) {
    if (to != nullptr && item.size > 0) memcpy(to, item.data, item.size);
    return item.size;
  }

  SERRATE_HOST_DEVICE void SkipSpaces() {
    while (at_ < end_ && *at_ <= ' ') ++at_;
  }

  /// NumPy sets items apart by white space alone, and quotes every word but these. In `[Sci Fi]` the space is text.
  SERRATE_HOST_DEVICE bool IsFromNumPy() const {
    using parsing::Spells;
    for (ListReader rest = *this; rest.at_ < end_; rest.SkipSpaces()) {
      if (IsQuote(*rest.at_) || rest.IsAtList()) return true;
      Bytes word{rest.at_};
      for (; rest.at_<end_&& * rest.at_> ' '; ++rest.at_, ++word.size) {
        if (*rest.at_ == ',') return false;
      }
      const bool is_number = parsing::IsDigit(word.data[0]) || word.data[0] == '-' || word.data[0] == '.';
      if (!is_number && !IsNull(word) && !Spells(word, "inf") && !Spells(word, "true") && !Spells(word, "false"))
        return false;
    }
    return true;
  }

  SERRATE_HOST_DEVICE static bool IsNull(Bytes item) {
    return parsing::Spells(item, "null") || parsing::Spells(item, "none") || parsing::Spells(item, "nan");
  }

  /// Passes the start of `np.int64(7)`, as Python prints one of NumPy's scalars.
  SERRATE_HOST_DEVICE bool SkipScalarType() {
    if (end_ - at_ < 3 || !parsing::Spells({at_, 3}, "np.")) return false;
    const uint8_t* opening = at_;
    while (opening < end_ && *opening != '(' && *opening != ',' && *opening > ' ') ++opening;
    if (*opening != '(') return false;
    at_ = opening + 1;
    return true;
  }

  /// NumPy prints `...` for items that it leaves out, and `7.` for a whole float.
  SERRATE_HOST_DEVICE Bytes TakeBare(bool is_wrapped) {
    Bytes item{at_};
    is_malformed_ = is_malformed_ || *at_ == '(' || *at_ == '{';
    uint32_t digits = *at_ == '-' ? 1 : 0;
    for (; at_ < end_ && *at_ != ',' && !(splits_at_spaces_ && *at_ <= ' ') && !(is_wrapped && *at_ == ')'); ++at_) {
      is_malformed_ = is_malformed_ || *at_ == '[' || *at_ == ']';
      digits += parsing::IsDigit(*at_) ? 1 : 0;
      if (*at_ > ' ') item.size = static_cast<uint32_t>(at_ + 1 - item.data);
    }
    is_malformed_ = is_malformed_ || parsing::Spells(item, "...");
    if (digits > 0 && item.size == digits + 1 && item.data[digits] == '.') --item.size;
    return IsNull(item) ? Bytes{} : item;
  }

  SERRATE_HOST_DEVICE Bytes TakeList() {
    const uint8_t* begin = at_;
    uint32_t depth = 0;
    do {
      if (IsQuote(*at_)) {
        Unquote(nullptr);
      } else {
        depth += (*at_ == '[' ? 1 : 0) - (*at_ == ']' ? 1 : 0);
        ++at_;
      }
    } while (depth > 0 && at_ < end_);
    is_malformed_ = is_malformed_ || depth > 0;
    return {begin, static_cast<uint32_t>(at_ - begin)};
  }

  SERRATE_HOST_DEVICE uint32_t Unquote(uint8_t* to) {
    const uint8_t quote = *at_++;
    uint32_t size = 0;
    while (at_ < end_ && *at_ != quote) {
      const uint8_t byte = *at_++;
      if (byte == '\\' && at_ < end_) {
        size += PutUtf8(TakeEscape(), to == nullptr ? nullptr : to + size);
      } else {
        if (to != nullptr) to[size] = byte;
        ++size;
      }
    }
    is_malformed_ = is_malformed_ || at_ == end_;
    if (at_ < end_) ++at_;
    return size;
  }

  /// The code point of what follows a backslash.
  SERRATE_HOST_DEVICE uint32_t TakeEscape() {
    const uint8_t letter = *at_++;
    const char* meanings = "\"\"''\\\\//b\bf\fn\nr\rt\t";
    for (; *meanings != 0; meanings += 2) {
      if (static_cast<uint8_t>(*meanings) == letter) return meanings[1];
    }
    const uint32_t point = TakeHex(letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0);
    if (point >> 10 != 0xD800 >> 10 || end_ - at_ < 2 || at_[0] != '\\' || at_[1] != 'u') return point;
    at_ += 2;
    return 0x10000 + ((point & 0x3FF) << 10 | (TakeHex(4) & 0x3FF));
  }

  SERRATE_HOST_DEVICE uint32_t TakeHex(uint32_t digits) {
    uint32_t number = 0;
    is_malformed_ = is_malformed_ || digits == 0 || end_ - at_ < digits;
    for (; digits > 0 && !is_malformed_; --digits, ++at_) {
      const uint32_t digit = parsing::IsDigit(*at_) ? *at_ - '0' : static_cast<uint8_t>((*at_ | 0x20) - 'a') + 10U;
      is_malformed_ = digit > 15;
      number = number << 4 | digit;
    }
    return number;
  }

  const uint8_t* at_;
  const uint8_t* end_;
  bool splits_at_spaces_ = true;
  bool is_malformed_ = false;
};

/// Faults text that a separator would cut into pieces of a list. Tokens such as `[CLS]` and `[1] a [2]` pass.
struct RefuseBracketsKernel {
  Leaves leaves;
  Faults faults;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    const Bytes text = leaves.TextAt(leaf);
    if (!ListReader::IsInBrackets(text)) return;
    ListReader reader(text);
    const bool starts_with_word = reader.HasMore() && reader.IsAtWord();
    while (reader.HasMore()) reader.Next(nullptr);
    bool has_several = false;
    bool closes_early = false;
    for (uint32_t at = 1; at + 1 < text.size; ++at) {
      has_several = has_several || text.data[at] == ',' || text.data[at] <= ' ';
      closes_early = closes_early || text.data[at] == ']';
    }
    if ((!reader.is_malformed() || !closes_early) && (!starts_with_word || has_several))
      faults.Raise(leaf, Outcome::kRefused, TextValue(text));
  }
};

/// With no `bytes`, counts each leaf's items and their bytes. With them, writes the items at those offsets.
struct ReadListsKernel {
  Leaves leaves;
  /// The leaves are items of lists, and so may be single values.
  bool is_inner;
  bool may_nest;
  Faults faults;
  uint32_t* item_offsets;
  uint32_t* byte_offsets;
  uint32_t* ends = nullptr;
  uint8_t* bytes = nullptr;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    const Bytes text = leaves.TextAt(leaf);
    if (bytes != nullptr) return Write(text, leaf);
    uint32_t items = 0;
    uint32_t size_bytes = 0;
    Outcome outcome = Outcome::kOk;
    if (ListReader::IsInBrackets(text)) {
      ListReader reader(text);
      for (; reader.HasMore(); ++items) {
        if (reader.IsAtList() && !may_nest) outcome = Outcome::kRefused;
        size_bytes += reader.Next(nullptr);
      }
      if (reader.is_malformed()) outcome = Outcome::kMalformed;
    } else if (is_inner) {
      items = text.size > 0 ? 1 : 0;
      size_bytes = text.size;
    } else if (!SpellsMissing(text) && !parsing::Spells(text, "none")) {
      outcome = Outcome::kMalformed;
    }
    if (outcome != Outcome::kOk) faults.Raise(leaf, outcome, TextValue(text));
    item_offsets[leaf] = outcome == Outcome::kOk ? items : 0;
    byte_offsets[leaf] = outcome == Outcome::kOk ? size_bytes : 0;
  }

  SERRATE_HOST_DEVICE void Write(Bytes text, uint32_t leaf) const {
    uint32_t item = item_offsets[leaf];
    uint32_t end = byte_offsets[leaf];
    if (item == item_offsets[leaf + 1]) return;
    if (!ListReader::IsInBrackets(text)) {
      memcpy(bytes + end, text.data, text.size);
      ends[item] = end + text.size;
      return;
    }
    for (ListReader reader(text); reader.HasMore(); ++item) ends[item] = end += reader.Next(bytes + end);
  }
};

/// Turns each leaf of a text column into a list of its items, in steps.
template <Executor E>
void ReadLists(E& executor, Column& column, bool may_nest, const Faults& faults) {
  const uint32_t count = column.leaves.count;
  const ReadListsKernel counter{column.leaves,
                                column.depth > 0,
                                may_nest,
                                faults.Below(column, column.depth),
                                Scratch<uint32_t>(executor, count + 1),
                                Scratch<uint32_t>(executor, count + 1)};
  executor.ForEach(count, counter);
  column.levels[column.depth++] = Level{counter.item_offsets, count};
  column.leaves = {.type = LeafType::kText, .decimal = DecimalMark::kPoint};
  Leaves& items = column.leaves;
  ScanItems(executor, counter.item_offsets, count, [&](uint32_t total) { items.count = items.entry_count = total; });
  ScanItems(executor, counter.byte_offsets, count, [&, counter, count](uint32_t size_bytes) {
    ReadListsKernel writer = counter;
    auto* offsets = Scratch<uint32_t>(executor, items.count + 1);
    executor.Zero(offsets, sizeof(uint32_t));
    items.begins = offsets;
    items.ends = writer.ends = offsets + 1;
    items.data = writer.bytes = Scratch<uint8_t>(executor, size_bytes);
    items.end_byte = size_bytes;
    executor.ForEach(count, writer);
  });
}

/// Faults text that looks like a list, where splitting it would give tokens such as `[7`.
struct RefuseBracketsOp : ShapingOperator {
  static constexpr std::string_view kName = "refuseBrackets";
  using SingleKernels = KernelList<RefuseBracketsKernel>;

  RefuseBracketsOp(const Params& /*params*/, Constants& /*constants*/) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    const Leaves& leaves = run.column.leaves;
    if (run.column.depth > 0 || leaves.type != LeafType::kText) return;
    run.executor.ForEach(leaves.count, RefuseBracketsKernel{leaves, run.faults});
  }

  static std::string Describe(const Fault& fault, const std::string& name) {
    return Show(fault.value) + R"( looks like a list. Set "bracketed" on feature )" + Quoted(name) +
           " to true to read its items, or to false to split it as it stands.";
  }
};

/// Reads text such as `[7, 8]` as lists. A column of lists stays as it is.
struct ReadBracketsOp : ShapingOperator {
  static constexpr std::string_view kName = "readBrackets";
  using SingleKernels = KernelList<ReadListsKernel>;

  ReadBracketsOp(const Params& params, Constants& /*constants*/) : has_two_levels(params.Flag("hasTwoLevels")) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    run.column.is_bracketed = run.column.depth == 0;
    if (run.column.depth > 0 || run.column.leaves.type != LeafType::kText) return;
    ReadLists(run.executor, run.column, has_two_levels, run.faults);
    if (has_two_levels)
      run.executor.Then([run] { ReadLists(run.executor, run.column, /*may_nest=*/false, run.faults); });
  }

  static std::string Describe(const Fault& fault, const std::string& name) {
    if (fault.outcome == Outcome::kMalformed) {
      return Show(fault.value) +
             R"( is not a whole list such as [7, 8] or ['a', 'b']. Write it again with every item.)";
    }
    return Show(fault.value) + R"( holds lists. Flatten it, or give feature )" + Quoted(name) +
           R"( a "sequence" and a "separator" or "width" for two levels.)";
  }

  bool has_two_levels;
};

}  // namespace serrate
