#include "backend/gpu/send_arrow.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <numeric>
#include <type_traits>

#include "formats/arrow/arrow_array.h"

namespace serrate {
namespace {

/// What each chunk has of one array.
template <class T>
using Parts = std::vector<std::span<const T>>;

template <class Items, class Pick>
auto Each(const Items& items, const Pick& pick) {
  std::vector<decltype(pick(items[0]))> picked;
  picked.reserve(items.size());
  for (const auto& item : items) picked.push_back(pick(item));
  return picked;
}

template <class T>
size_t SizeOfAll(const Parts<T>& parts) {
  return std::accumulate(parts.begin(), parts.end(), size_t{0},
                         [](size_t sum, auto part) { return sum + part.size(); });
}

template <class To, class From>
const To* SendAs(GpuExecutor& executor, const Parts<From>& parts) {
  const GpuExecutor::Staged<To> staged = executor.Stage<To>(SizeOfAll(parts));
  To* to = staged.host;
  for (const std::span<const From> part : parts) to = std::copy(part.begin(), part.end(), to);
  return staged.device;
}

/// Only the type and the data are set.
template <class T>
Leaves SendNarrowest(GpuExecutor& executor, const Parts<T>& parts) {
  // A bit is set wherever it differs from the one below, so the highest shows how far the sign reaches down.
  using Bits = std::make_unsigned_t<T>;
  Bits changes = 0;
  for (const std::span<const T> part : parts) {
    for (const T value : part) changes |= static_cast<Bits>(value) ^ (static_cast<Bits>(value) << 1);
  }
  const int bits = std::bit_width(changes);
  if (bits <= 8) return NumberLeaves(LeafType::kInt8, SendAs<int8_t>(executor, parts), 0);
  if (bits <= 16) return NumberLeaves(LeafType::kInt16, SendAs<int16_t>(executor, parts), 0);
  if (bits <= 32) return NumberLeaves(LeafType::kInt32, SendAs<int32_t>(executor, parts), 0);
  return NumberLeaves(LeafType::kInt64, SendAs<int64_t>(executor, parts), 0);
}

/// `Holder` is Level or Leaves.
template <class Holder>
Validity SendValidity(GpuExecutor& executor, const std::vector<const Holder*>& parts, uint32_t count) {
  if (std::none_of(parts.begin(), parts.end(), [](const Holder* part) { return part->validity.bits; })) return {};
  const size_t size_bytes = (size_t{count} + 7) / 8;
  const GpuExecutor::Staged<uint8_t> staged = executor.Stage<uint8_t>(size_bytes);
  uint8_t* to = staged.host;
  uint32_t held = 0;
  uint32_t held_bits = 0;
  for (const Holder* part : parts) {
    const auto [bits, first_bit] = part->validity;
    for (uint32_t at = 0; at < part->count; at += 8) {
      const uint32_t taken = std::min(8U, part->count - at);
      uint32_t window = bits == nullptr ? 0xFFFF : bits[at / 8];
      if (bits != nullptr && first_bit + taken > 8) window |= bits[at / 8 + 1] << 8;
      held |= (window >> first_bit & ((1U << taken) - 1)) << held_bits;
      held_bits += taken;
      if (held_bits < 8) continue;
      *to++ = static_cast<uint8_t>(held);
      held >>= 8;
      held_bits -= 8;
    }
  }
  if (held_bits > 0) *to = static_cast<uint8_t>(held);
  return {staged.device};
}

void SendShortLengths(GpuExecutor& executor, const Parts<uint32_t>& parts, uint32_t count, OffsetsKernel& kernel) {
  constexpr uint32_t kRun = OffsetsKernel::kRun;
  const uint32_t runs = count / kRun;
  const size_t bases_bytes = (size_t{runs} + 1) * sizeof(uint32_t);
  const GpuExecutor::Staged<uint8_t> staged = executor.Stage<uint8_t>(bases_bytes + count);
  uint8_t* const lengths = staged.host + bases_bytes;
  uint8_t* to = lengths;
  for (const std::span<const uint32_t> part : parts) {
    to = std::transform(part.begin() + 1, part.end(), part.begin(), to, std::minus<>());
  }
  auto* bases = reinterpret_cast<uint32_t*>(staged.host);
  bases[0] = 0;
  for (size_t run = 0; run < runs; ++run) {
    bases[run + 1] = std::accumulate(lengths + run * kRun, lengths + (run + 1) * kRun, bases[run]);
  }
  kernel.bases = reinterpret_cast<const uint32_t*>(staged.device);
  kernel.lengths = staged.device + bases_bytes;
}

/// Each part has one offset more than it has items. The result starts at 0, and is there after Flush.
const uint32_t* SendOffsets(GpuExecutor& executor, const Parts<uint32_t>& parts, uint32_t count) {
  uint32_t any_bits = 0;
  uint32_t common_bits = UINT32_MAX;
  for (const std::span<const uint32_t> part : parts) {
    for (size_t at = 1; at < part.size(); ++at) {
      any_bits |= part[at] - part[at - 1];
      common_bits &= part[at] - part[at - 1];
    }
  }
  const bool are_even = any_bits == common_bits || count == 0;
  if (are_even || any_bits <= UINT8_MAX) {
    OffsetsKernel kernel{.width = any_bits, .offsets = Scratch<uint32_t>(executor, size_t{count} + 1)};
    if (!are_even) SendShortLengths(executor, parts, count, kernel);
    executor.Defer(count + 1, kernel);
    return kernel.offsets;
  }
  const GpuExecutor::Staged<uint32_t> staged = executor.Stage<uint32_t>(size_t{count} + 1);
  uint32_t* last = staged.host;
  *last = 0;
  for (const std::span<const uint32_t> part : parts) {
    const uint32_t shift = *last - part[0];
    last = std::transform(part.begin() + 1, part.end(), last + 1, [shift](uint32_t at) { return at + shift; }) - 1;
  }
  return staged.device;
}

template <class Holder>
uint32_t CountOfAll(const std::vector<const Holder*>& parts) {
  uint64_t count = 0;
  for (const Holder* part : parts) count += part->count;
  return CheckItemCount(count);
}

const uint32_t* SendIndices(GpuExecutor& executor, const std::vector<const Leaves*>& parts, uint32_t count) {
  const Leaves narrow = SendNarrowest(executor, Each(parts, [](const Leaves* part) {
                                        return std::span(reinterpret_cast<const int32_t*>(part->indices), part->count);
                                      }));
  if (narrow.type == LeafType::kInt32) return narrow.As<uint32_t>();
  auto* indices = Scratch<uint32_t>(executor, count);
  executor.Defer(count, WidenIndicesKernel{narrow.data, narrow.type == LeafType::kInt8, indices});
  return indices;
}

Leaves SendText(GpuExecutor& executor, const std::vector<const Leaves*>& parts, uint32_t count) {
  const Parts<uint8_t> bytes = Each(parts, [](const Leaves* part) {
    return std::span(part->data + part->begins[0], part->data + part->begins[part->count]);
  });
  const uint32_t size_bytes = CheckItemCount(SizeOfAll(bytes));
  const uint32_t* offsets = SendOffsets(
      executor, Each(parts, [](const Leaves* part) { return std::span(part->begins, part->count + 1); }), count);
  return {.type = LeafType::kText,
          .data = SendAs<uint8_t>(executor, bytes),
          .begins = offsets,
          .ends = offsets + 1,
          .end_byte = size_bytes};
}

Leaves SendValues(GpuExecutor& executor, const std::vector<const Leaves*>& parts, uint32_t count) {
  const LeafType type = parts[0]->type;
  const auto as = [&]<class T>(T /*item*/) {
    return Each(parts, [&](const Leaves* part) {
      return std::span(part->As<T>(), size_t{part->count} * SizeOf(type) / sizeof(T));
    });
  };
  if (type == LeafType::kNull) return {};
  if (type == LeafType::kText) return SendText(executor, parts, count);
  if (type == LeafType::kInt32) return SendNarrowest(executor, as(int32_t{}));
  if (type == LeafType::kInt64) return SendNarrowest(executor, as(int64_t{}));
  return NumberLeaves(type, SendAs<uint8_t>(executor, as(uint8_t{})), 0);
}

Leaves SendLeaves(GpuExecutor& executor, const std::vector<const Leaves*>& parts) {
  const uint32_t count = CountOfAll(parts);
  ArrowDictionary* dictionary = parts[0]->dictionary;
  Leaves leaves = dictionary != nullptr ? dictionary->device_entries : SendValues(executor, parts, count);
  leaves.count = count;
  leaves.decimal = parts[0]->decimal;
  if (dictionary != nullptr) {
    leaves.indices = SendIndices(executor, parts, count);
  } else {
    leaves.entry_count = count;
    leaves.validity = SendValidity(executor, parts, count);
  }
  return leaves;
}

Column SendColumn(GpuExecutor& executor, const std::vector<const Column*>& parts) {
  Column column{.depth = parts[0]->depth, .weighted = parts[0]->weighted};
  for (const Column* part : parts) column.rows += part->rows;
  column.leaves = SendLeaves(executor, Each(parts, [](const Column* part) { return &part->leaves; }));
  if (column.weighted) {
    column.weights = SendLeaves(executor, Each(parts, [](const Column* part) { return &part->weights; }));
  }
  for (uint32_t depth = 0; depth < column.depth; ++depth) {
    const auto levels = Each(parts, [&](const Column* part) { return &part->levels[depth]; });
    const uint32_t count = CountOfAll(levels);
    const auto offsets = Each(levels, [](const Level* level) { return std::span(level->offsets, level->count + 1); });
    column.levels[depth] = {SendOffsets(executor, offsets, count), count, SendValidity(executor, levels, count)};
  }
  return column;
}

Leaves UploadEntries(GpuExecutor& executor, Leaves entries, Arena& arena) {
  const auto upload = [&]<class T>(const T* host, size_t count) -> const T* {
    if (host == nullptr) return nullptr;
    T* copy = arena.Allocate<T>(count);
    executor.Upload(copy, host, count * sizeof(T));
    return copy;
  };
  const size_t count = entries.entry_count;
  entries.validity.bits = upload(entries.validity.bits, (entries.validity.first_bit + count + 7) / 8);
  if (entries.type != LeafType::kText) {
    entries.data = upload(entries.data, count * SizeOf(entries.type));
    return entries;
  }
  entries.end_byte = entries.begins[count];
  entries.data = upload(entries.data + entries.first_byte, entries.end_byte - entries.first_byte) - entries.first_byte;
  entries.begins = upload(entries.begins, count + 1);
  entries.ends = entries.begins + 1;
  return entries;
}

}  // namespace

bool AreAlike(const Chunk& a, const Chunk& b) {
  const auto have_like_leaves = [](const Leaves& x, const Leaves& y) {
    return x.type == y.type && x.decimal == y.decimal && x.dictionary == y.dictionary;
  };
  return std::equal(a.columns.begin(), a.columns.end(), b.columns.begin(), b.columns.end(),
                    [&](const Column& x, const Column& y) {
                      return x.depth == y.depth && x.weighted == y.weighted && have_like_leaves(x.leaves, y.leaves) &&
                             have_like_leaves(x.weights, y.weights);
                    });
}

void SendDictionaries(Streams& streams, std::span<const Chunk> chunks) {
  std::map<ArrowDictionary*, std::unique_ptr<Arena>> unsent;
  for (const Chunk& chunk : chunks) {
    for (const Column& column : chunk.columns) {
      for (ArrowDictionary* dictionary : {column.leaves.dictionary, column.weights.dictionary}) {
        if (dictionary != nullptr && !dictionary->is_on_device) unsent[dictionary];
      }
    }
  }
  if (unsent.empty()) return;
  // Every thread takes these in the same order.
  std::vector<std::unique_lock<std::mutex>> locks;
  locks.reserve(unsent.size());
  for (const auto& [dictionary, arena] : unsent) locks.emplace_back(dictionary->mutex);
  std::erase_if(unsent, [](const auto& entry) { return entry.first->is_on_device.load(); });
  const StreamLease lease(streams);
  for (auto& [dictionary, arena] : unsent) {
    arena = std::make_unique<Arena>(streams.device_memory);
    dictionary->device_entries = UploadEntries(lease.executor(), dictionary->entries, *arena);
  }
  lease.executor().Complete();
  for (auto& [dictionary, arena] : unsent) {
    dictionary->device_arena = std::move(arena);
    dictionary->is_on_device = true;
  }
}

std::vector<Column> SendArrow(GpuExecutor& executor, std::span<Chunk* const> chunks) {
  std::vector<Column> columns;
  for (size_t input = 0; input < chunks[0]->columns.size(); ++input) {
    columns.push_back(SendColumn(executor, Each(chunks, [&](const Chunk* chunk) { return &chunk->columns[input]; })));
  }
  executor.Flush();
  return columns;
}

}  // namespace serrate
