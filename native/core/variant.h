#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <variant>

#include "core/error.h"
#include "core/host_device.h"

namespace serrate {

/// std::visit for kernels too, as it never throws. The visitor must take every alternative, and return one type.
template <size_t kAt = 0, class Variant, class Visitor>
SERRATE_HOST_DEVICE auto Visit(const Variant& variant, const Visitor& visit) {
  if constexpr (kAt + 1 < std::variant_size_v<Variant>) {
    if (variant.index() != kAt) return Visit<kAt + 1>(variant, visit);
  }
  return visit(*std::get_if<kAt>(&variant));
}

/// Constructs the alternative whose kName is `name`.
template <class Variant, size_t kAt = 0, class... Arguments>
Variant MakeNamed(std::string_view name, Arguments&... arguments) {
  if constexpr (kAt == std::variant_size_v<Variant>) {
    throw Error(ErrorCode::kIncompatible, "the addon has no operator " + Quoted(name) + ". Build it again.");
  } else {
    if (std::variant_alternative_t<kAt, Variant>::kName != name) return MakeNamed<Variant, kAt + 1>(name, arguments...);
    return Variant(std::in_place_index<kAt>, arguments...);
  }
}

}  // namespace serrate
