#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "core/column.h"

namespace serrate {

/// Makes host arrays that never change readable by one backend's kernels, for as long as it and their owner live.
struct ConstantUploader {
  std::shared_ptr<const void> owner;
  std::function<const void*(const std::shared_ptr<const void>& owner, const void* host, size_t size_bytes)> upload;

  template <class T>
  const T* operator()(const T* host, size_t count) const {
    return count == 0 ? nullptr : static_cast<const T*>(upload(owner, host, count * sizeof(T)));
  }

  /// For an encoded column.
  Column operator()(Column column) const {
    for (uint32_t depth = 0; depth < column.depth; ++depth) {
      Level& level = column.levels[depth];
      level.offsets = (*this)(level.offsets, size_t{level.count} + 1);
    }
    for (Leaves* leaves : {&column.leaves, &column.weights}) {
      leaves->data = (*this)(leaves->data, size_t{leaves->count} * SizeOf(leaves->type));
    }
    return column;
  }

  ConstantUploader For(std::shared_ptr<const void> other) const { return {std::move(other), upload}; }
};

}  // namespace serrate
