// The spans between a gzip file's restart points give its text, and so do zstd frames, in pieces of any size. A damaged
// span gives an error before any text. Damaged states and frames give some text or an error, within their buffers.
#include <dlfcn.h>
#include <fuzzer/FuzzedDataProvider.h>
#include <zlib.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "core/error.h"
#include "io/gzip_restarts.h"
#include "require.h"

namespace serrate {
namespace {

using Buffer = std::vector<uint8_t>;
using Open = std::function<std::shared_ptr<ByteStream>(std::shared_ptr<ByteStream>)>;

/// A damaged frame may hold gigabytes.
constexpr size_t kMostTextBytes = 1 << 17;
/// Past a window, so that it slides.
constexpr size_t kLongTextBytes = 70'000;

struct Reading {
  Buffer text;
  bool has_failed = false;
};

/// Pushes and reads about `pieces` times.
Reading ReadAll(const Open& open, std::span<const uint8_t> bytes, size_t text_bytes, size_t pieces) {
  const auto pushed = std::make_shared<PushedStream>();
  const std::shared_ptr<ByteStream> stream = open(pushed);
  const size_t piece_bytes = bytes.size() / pieces + 1;
  Reading reading;
  try {
    while (!stream->HasEnded() && reading.text.size() < kMostTextBytes) {
      if (stream->IsReady()) {
        Buffer room(std::min(std::max(text_bytes, reading.text.size()) / pieces + 1, stream->MostBytes()));
        room.resize(stream->Read(room));
        reading.text.insert(reading.text.end(), room.begin(), room.end());
      } else if (bytes.empty()) {
        pushed->End();
      } else {
        const std::span<const uint8_t> piece = bytes.first(std::min(bytes.size(), piece_bytes));
        pushed->Push(piece, nullptr);
        bytes = bytes.subspan(piece.size());
      }
    }
  } catch (const Error&) {
    reading.has_failed = true;
  }
  return reading;
}

/// Settings are taken from the end of the input.
struct Settings {
  explicit Settings(FuzzedDataProvider& input)
      : route(input.ConsumeEnum<Route>()),
        is_long(input.ConsumeIntegral<uint8_t>() % 64 == 63),
        level(input.ConsumeIntegralInRange(0, 9)),
        pieces(input.ConsumeIntegralInRange<size_t>(1, 32)),
        parts(input.ConsumeIntegralInRange<size_t>(1, 8)),
        choices(input.ConsumeIntegral<uint16_t>()),
        place(input.ConsumeIntegral<uint16_t>()),
        flip(input.ConsumeIntegralInRange<uint8_t>(1, 255)) {}

  enum class Route : uint8_t {
    kSpans,
    kDamagedSpans,
    kDamagedStates,
    kZstd,
    kCutZstd,
    kDamagedZstd,
    kMaxValue = kDamagedZstd,
  } route;
  bool is_long;
  int level;
  size_t pieces;
  size_t parts;
  uint16_t choices;
  uint16_t place;
  uint8_t flip;
};

std::span<uint8_t> PartOf(Buffer& text, size_t part, size_t parts) {
  const size_t begin = part * text.size() / parts;
  return std::span(text).subspan(begin, (part + 1) * text.size() / parts - begin);
}

/// Each part ends a block, or a member that zeros may follow.
Buffer Gzip(Buffer& text, const Settings& settings) {
  // Small tables, as setting up is most of the work.
  constexpr int kMemoryLevel = 1;
  z_stream zlib = {};
  deflateInit2(&zlib, settings.level, Z_DEFLATED, (settings.is_long ? MAX_WBITS : 9) + 16, kMemoryLevel, 0);
  Buffer gzip(2 * text.size() + 64 * settings.parts);
  zlib.next_out = gzip.data();
  zlib.avail_out = gzip.size();
  for (size_t part = 0; part < settings.parts; ++part) {
    const int choice = part + 1 == settings.parts ? 2 + settings.place % 2 : settings.choices >> 2 * part & 3;
    const std::span<uint8_t> own = PartOf(text, part, settings.parts);
    zlib.next_in = own.data();
    zlib.avail_in = own.size();
    if (deflate(&zlib, choice == 0 ? Z_BLOCK : choice == 1 ? Z_SYNC_FLUSH : Z_FINISH) != Z_STREAM_END) continue;
    deflateReset(&zlib);
    const int zeros = choice - 2;
    zlib.next_out += zeros;
    zlib.avail_out -= zeros;
  }
  gzip.resize(gzip.size() - zlib.avail_out);
  deflateEnd(&zlib);
  return gzip;
}

/// From the file's start to its end, which stand for points too.
std::vector<RestartPoint> PointsOf(const Buffer& gzip, const Buffer& text, size_t spacing_bytes, size_t pieces) {
  const auto finder = std::make_shared<RestartFinder>(spacing_bytes);
  const Reading reading =
      ReadAll([&](auto stored) { return OpenGzipStream(stored, finder); }, gzip, text.size(), pieces);
  Require(!reading.has_failed && reading.text == text, "looking for restart points changes no text");
  std::vector<RestartPoint> points(1);
  while (std::optional<RestartPoint> point = finder->TakeBefore(UINT64_MAX)) points.push_back(*point);
  points.push_back({text.size(), gzip.size(), finder->crc()});
  return points;
}

void CheckSpans(Buffer& text, const Settings& settings) {
  const Buffer gzip = Gzip(text, settings);
  const size_t spacing_bytes = gzip.size() / (1 + settings.choices % 8) + 1;
  std::vector<RestartPoint> points = PointsOf(gzip, text, spacing_bytes, settings.pieces);
  const auto is_same = [](const RestartPoint& one, const RestartPoint& other) {
    return one.text_byte == other.text_byte && one.stored_byte == other.stored_byte && one.state == other.state;
  };
  Require(std::ranges::equal(points, PointsOf(gzip, text, spacing_bytes, 1), is_same), "pieces move no point");

  for (size_t at = 0; at + 1 < points.size(); ++at) {
    RestartPoint& point = points[at];
    const RestartPoint& next = points[at + 1];
    uint64_t begin = point.text_byte - settings.place % (point.text_byte + 1);
    if (at > 0 && !point.ReachBackTo(begin)) begin = point.text_byte;
    const bool is_last = at + 2 == points.size();
    const uint64_t end = next.text_byte - (is_last ? 0 : settings.flip % (next.text_byte - begin + 1));
    const GzipSpan span{next.stored_byte - point.stored_byte, point.crc, next.crc, is_last ? UINT64_MAX : end - begin};

    Buffer bytes = point.state;
    bytes.insert(bytes.end(), gzip.data() + point.stored_byte, gzip.data() + next.stored_byte);
    if (settings.route == Settings::Route::kDamagedSpans) {
      bytes[point.state.size() + settings.choices % span.stored_bytes] ^= settings.flip;
    } else if (settings.route == Settings::Route::kDamagedStates && at > 0) {
      bytes[settings.choices % point.state.size()] ^= settings.flip;
    }
    const Open open = [&](auto stored) { return OpenGzipSpan(span, at > 0 ? stored : nullptr, stored); };
    const Reading reading = ReadAll(open, bytes, end - begin, settings.pieces);
    if (settings.route == Settings::Route::kDamagedStates) continue;
    const bool is_damaged = settings.route == Settings::Route::kDamagedSpans;
    Require(reading.has_failed == is_damaged, "a span fails only if it is damaged, and then always");
    // What it gives first comes from its state.
    const uint64_t given_end = is_damaged ? begin + std::min(reading.text.size(), point.text_byte - begin) : end;
    Require(reading.text == Buffer(text.data() + begin, text.data() + given_end), "a span gives only its text");
  }
}

/// A frame for each part, and a skippable one before some.
Buffer Zstd(Buffer& text, const Settings& settings) {
  using Compress = size_t (*)(void* to, size_t capacity, const void* from, size_t size, int level);
  static const auto compress = reinterpret_cast<Compress>(dlsym(dlopen("libzstd.so.1", RTLD_NOW), "ZSTD_compress"));
  Require(compress != nullptr, "libzstd is installed");
  Buffer frames;
  for (size_t part = 0; part < settings.parts; ++part) {
    if ((settings.choices >> part & 1) != 0) frames.insert(frames.end(), {0x5a, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 0xff});
    const std::span<uint8_t> own = PartOf(text, part, settings.parts);
    Buffer frame(2 * own.size() + 64);
    frame.resize(compress(frame.data(), frame.size(), own.data(), own.size(), settings.level % 4));
    frames.insert(frames.end(), frame.begin(), frame.end());
  }
  return frames;
}

void CheckZstd(Buffer& text, const Settings& settings) {
  // Less than the smallest frame.
  constexpr size_t kMostCutBytes = 8;
  Buffer frames = Zstd(text, settings);
  if (settings.route == Settings::Route::kCutZstd) frames.resize(frames.size() - 1 - settings.place % kMostCutBytes);
  if (settings.route == Settings::Route::kDamagedZstd) frames[settings.place % frames.size()] ^= settings.flip;
  const Reading reading = ReadAll(OpenZstdStream, frames, text.size(), settings.pieces);
  if (settings.route == Settings::Route::kCutZstd) Require(reading.has_failed, "a frame that is cut short is refused");
  if (settings.route == Settings::Route::kZstd) Require(!reading.has_failed && reading.text == text, "frames give it");
}

}  // namespace
}  // namespace serrate

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace serrate;
  FuzzedDataProvider input(data, size);
  const Settings settings(input);
  const Buffer once = input.ConsumeRemainingBytes<uint8_t>();
  Buffer text = once;
  // Each copy differs a little, so that it takes many blocks.
  while (settings.is_long && text.size() < kLongTextBytes) {
    text.insert(text.end(), once.begin(), once.end());
    text.push_back(crc32_z(text.size(), &settings.flip, 1));
  }
  settings.route < Settings::Route::kZstd ? CheckSpans(text, settings) : CheckZstd(text, settings);
  return 0;
}
