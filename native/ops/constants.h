#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "core/arena.h"
#include "core/bytes.h"
#include "core/constant_uploader.h"

namespace serrate {

/// Holds the operators' constants in one backend's memory, where its kernels can read them.
class Constants {
 public:
  struct Loader {
    std::shared_ptr<Memory> memory;
    std::function<void(void* to, const void* host, size_t size_bytes)> upload;
    /// For large arrays, which programs share.
    ConstantUploader shared;
  };

  explicit Constants(Loader loader) : loader_(std::move(loader)), arena_(loader_.memory) {}

  /// Null for none.
  template <class T>
  const T* Copy(const std::vector<T>& host) {
    if (host.empty()) return nullptr;
    T* copy = arena_.Allocate<T>(host.size());
    loader_.upload(copy, host.data(), host.size() * sizeof(T));
    return copy;
  }

  Bytes Copy(std::string_view text) {
    return {Copy(std::vector<uint8_t>(text.begin(), text.end())), static_cast<uint32_t>(text.size())};
  }

  const ConstantUploader& shared() const { return loader_.shared; }

 private:
  const Loader loader_;
  Arena arena_;
};

}  // namespace serrate
