#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace serrate {

struct JoinIndex;
class Vocabulary;

/// An operator's parameters as lib/ops compiled them: a tree of plain values, like JSON. A flag is the number 0 or 1.
struct Params {
  /// Its key in the object that holds it.
  std::string key;
  double number = 0;
  std::string text;
  std::vector<double> numbers;
  std::shared_ptr<const Vocabulary> vocabulary;
  std::shared_ptr<const JoinIndex> join;
  /// A large one, which programs share.
  std::shared_ptr<const std::vector<double>> array;
  /// The fields of an object, or the items of a list that are not numbers.
  std::vector<Params> items;

  /// Null where it is absent.
  const Params* Find(std::string_view name) const {
    for (const Params& item : items) {
      if (item.key == name) return &item;
    }
    return nullptr;
  }

  const Params& operator[](std::string_view name) const {
    if (const Params* found = Find(name)) return *found;
    throw Error(ErrorCode::kIncompatible, "an operator lacks its parameter " + Quoted(name) + ". Build Serrate again.");
  }

  /// These three are for optional parameters.
  double Number(std::string_view name, double absent) const { return Find(name) ? Find(name)->number : absent; }
  bool Flag(std::string_view name) const { return Number(name, 0) != 0; }
  std::string Text(std::string_view name) const { return Find(name) ? Find(name)->text : ""; }

  uint32_t Uint32(std::string_view name) const { return static_cast<uint32_t>((*this)[name].number); }
  uint64_t Uint64(std::string_view name) const { return static_cast<uint64_t>((*this)[name].number); }
};

}  // namespace serrate
