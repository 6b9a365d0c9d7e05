#include "formats/rows/cell_text.h"
#include "formats/rows/number_text.h"
#include "formats/rows/text_formats.h"

namespace serrate {
namespace {

class JsonLinesFormat final : public RowFormat {
 public:
  explicit JsonLinesFormat(std::vector<RowField> given) : RowFormat(std::move(given), kTextGroupLimits) {
    for (const RowField& field : fields()) cells_.emplace_back(field, /*is_exact=*/true);
  }

  std::string Head() override { return {}; }

  uint64_t Prepare(GroupJob& job, uint32_t /*threads*/) override {
    const RowGroup& group = job.group;
    uint64_t size_bytes = kTextSlackBytes + uint64_t{group.rows()} * std::string_view("{}\n").size();
    for (size_t at = 0; at < cells_.size(); ++at) {
      size_bytes += group.rows() * cells_[at].key_bytes() + MostTextBytes(fields()[at], group.columns()[at]);
    }
    return size_bytes;
  }

  uint64_t Write(const GroupJob& job, uint8_t* buffer) override {
    char* const begin = reinterpret_cast<char*>(buffer);
    char* to = begin;
    for (uint32_t row = 0; row < job.group.rows(); ++row) {
      *to++ = '{';
      for (size_t at = 0; at < cells_.size(); ++at) to = cells_[at].PutMember(job.group.columns()[at], row, to);
      to = PutText("\n", CloseJson('}', to));
    }
    return to - begin;
  }

 private:
  std::vector<JsonCell> cells_;
};

}  // namespace

std::unique_ptr<RowFormat> MakeJsonLinesFormat(std::vector<RowField> fields) {
  return std::make_unique<JsonLinesFormat>(std::move(fields));
}

}  // namespace serrate
