#include "io/formats/nodata.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "io/base/message.hpp"
#include "io/formats/payload.hpp"

namespace yoke::io {
namespace {

/// For a file that can be read by range, so that a large one can still be streamed.
constexpr std::uint64_t stretch_elements = std::uint64_t{1} << 22;

template <class T>
bool stands_for(T sample, T nodata) {
  if constexpr (std::is_floating_point_v<T>) {
    // The commonest value is the end of f32's range, which is written to as few as six digits.
    const auto is_extreme = [](double value) {
      return std::abs(std::abs(value) / std::numeric_limits<float>::max() - 1) < 1e-5;
    };
    if (std::isnan(nodata)) return std::isnan(sample);
    if (is_extreme(nodata)) return is_extreme(sample) && (sample < 0) == (nodata < 0);
  }
  return sample == nodata;
}

/// Moves the samples that are data to the front, and counts them. `mask` is empty, or has a
/// byte for each sample or for each pixel.
std::uint64_t keep_data(MutableView samples, const std::optional<Scalar>& value, View mask) {
  return dispatch(samples.dtype, [&]<class T>(T) -> std::uint64_t {
    const std::span<T> all = samples.as<T>();
    auto end = all.end();
    if (mask.size != 0) {
      const std::uint64_t channels = samples.size / mask.size;
      end = all.begin();
      for (std::uint64_t at = 0; at < all.size(); ++at) {
        if (mask.as<std::uint8_t>()[at / channels] != 0) *end++ = all[at];
      }
    }
    if (const std::optional<T> nodata = value ? value->to<T>() : std::nullopt) {
      end = std::remove_if(all.begin(), end, [&](T sample) { return stands_for(sample, *nodata); });
    }
    return end - all.begin();
  });
}

/// The file in pieces, each without its nodata.
class DataPieces {
 public:
  DataPieces(const Reader& reader, const std::optional<Scalar>& given)
      : reader_(reader), payload_(dynamic_cast<const PayloadReader*>(&reader)), given_(given) {}

  [[nodiscard]] std::uint64_t count() const {
    if (payload_ == nullptr) return reader_.pages();
    return (reader_.layout().size() + stretch_elements - 1) / stretch_elements;
  }

  /// The array, and how much of its start is data.
  [[nodiscard]] std::pair<HostArray, std::uint64_t> read(std::uint64_t piece) const {
    const Layout& whole = reader_.layout();
    const std::uint64_t first = piece * stretch_elements;
    HostArray samples(payload_ != nullptr
                          ? Layout{whole.dtype, {std::min(stretch_elements, whole.size() - first)}}
                          : reader_.page_layout(piece));
    auto* const to = static_cast<std::byte*>(samples.view().data);
    payload_ != nullptr ? payload_->read_range(first, samples.layout().size(), to)
                        : reader_.read_page(piece, to);
    const Nodata nodata = given_ ? Nodata{given_} : reader_.nodata(piece);
    const HostArray mask = nodata.masked ? reader_.read_mask(piece) : HostArray({DType::u8, {0}});
    const std::uint64_t kept = keep_data(samples, nodata.value, mask);
    return {std::move(samples), kept};
  }

 private:
  const Reader& reader_;
  const PayloadReader* payload_;
  std::optional<Scalar> given_;
};

class DataReader final : public Reader {
 public:
  DataReader(std::unique_ptr<Reader> reader, const DataPieces& pieces, std::vector<Layout> layouts,
             std::uint64_t kept)
      : Reader({reader->layout().dtype, {kept}}),
        reader_(std::move(reader)),
        pieces_(pieces),
        layouts_(std::move(layouts)) {
    remarks = reader_->remarks;
    remarks.ignored = reader_->layout().size() - kept;
  }

  [[nodiscard]] std::uint64_t pages() const override { return layouts_.size(); }
  [[nodiscard]] const Layout& page_layout(std::uint64_t page) const override {
    return layouts_[page];
  }

  void read_page(std::uint64_t page, std::byte* to) const override {
    const auto [samples, kept] = pieces_.read(page);
    if (kept != layouts_[page].size()) refuse("it changed while it was being read");
    if (kept != 0) std::memcpy(to, samples.view().data, layouts_[page].bytes());
  }

 private:
  std::unique_ptr<Reader> reader_;
  DataPieces pieces_;
  std::vector<Layout> layouts_;
};

}  // namespace

std::string declared_nodata(const Reader& reader) {
  for (std::uint64_t page = 0; page < reader.pages(); ++page) {
    const auto [value, masked] = reader.nodata(page);
    if (value) return "the nodata value " + value->text() + (masked ? " and a mask" : "");
    if (masked) return "a mask";
  }
  return {};
}

std::unique_ptr<Reader> without_nodata(std::unique_ptr<Reader> reader,
                                       const std::optional<Scalar>& given) {
  if (!given && declared_nodata(*reader).empty()) return reader;
  const DataPieces pieces(*reader, given);
  std::vector<Layout> layouts;
  std::uint64_t kept = 0;
  for (std::uint64_t piece = 0; piece < pieces.count(); ++piece) {
    layouts.push_back({reader->layout().dtype, {pieces.read(piece).second}});
    kept += layouts.back().size();
  }
  if (kept == reader->layout().size()) return reader;
  return std::make_unique<DataReader>(std::move(reader), pieces, std::move(layouts), kept);
}

}  // namespace yoke::io
