#include "io/formats/nodata.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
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

/// A file in pieces, with which of their samples are data.
class DataPieces {
 public:
  struct Piece {
    HostArray samples;
    std::vector<std::uint8_t> is_data;

    [[nodiscard]] std::uint64_t kept() const { return std::ranges::count(is_data, 1); }
  };

  DataPieces(std::shared_ptr<const Reader> file, const std::optional<Scalar>& given)
      : reader(std::move(file)), payload_(by_range(*reader)), given_(given) {}

  [[nodiscard]] std::uint64_t count() const {
    return payload_ == nullptr ? reader->pages()
                               : task_count(reader->layout().size(), stretch_elements);
  }

  [[nodiscard]] std::uint64_t size(std::uint64_t piece) const {
    if (payload_ == nullptr) return reader->page_layout(piece).size();
    return items_of({piece, piece + 1}, stretch_elements, reader->layout().size()).size();
  }

  [[nodiscard]] bool is_all_data(std::uint64_t piece) const {
    return !given_ && !reader->nodata(piece).value && !reader->nodata(piece).masked;
  }

  [[nodiscard]] Piece read(std::uint64_t piece) const {
    HostArray samples({reader->layout().dtype, {size(piece)}});
    std::vector<std::uint8_t> is_data(size(piece), 1);
    auto* const to = static_cast<std::byte*>(samples.view().data);
    payload_ != nullptr ? payload_->read_range(piece * stretch_elements, size(piece), to)
                        : reader->read_page(piece, to);
    const Nodata nodata = given_ ? Nodata{given_} : reader->nodata(piece);
    if (nodata.masked) apply_mask(reader->read_mask(piece), is_data);
    if (nodata.value) apply_value(samples, *nodata.value, is_data);
    return {std::move(samples), std::move(is_data)};
  }

  std::shared_ptr<const Reader> reader;

 private:
  /// `mask` has a byte for each sample or for each pixel.
  static void apply_mask(View mask, std::span<std::uint8_t> is_data) {
    const std::span<const std::uint8_t> bytes = mask.as<std::uint8_t>();
    const std::uint64_t channels = is_data.size() / bytes.size();
    for (std::uint64_t at = 0; at < is_data.size(); ++at)
      is_data[at] = bytes[at / channels] != 0 ? 1 : 0;
  }

  static void apply_value(View samples, const Scalar& value, std::span<std::uint8_t> is_data) {
    dispatch(samples.dtype, [&]<class T>(T) {
      const std::optional<T> nodata = value.to<T>();
      if (!nodata) return;
      const std::span<const T> all = samples.as<T>();
      for (std::uint64_t at = 0; at < all.size(); ++at)
        is_data[at] = stands_for(all[at], *nodata) ? 0 : is_data[at];
    });
  }

  const PayloadReader* payload_;
  std::optional<Scalar> given_;
};

/// A page for each piece: its data alone, or else its flags.
class PieceReader final : public Reader {
 public:
  PieceReader(const DataPieces& pieces, bool as_flags)
      : PieceReader(pieces, as_flags, count_kept(pieces)) {}

  [[nodiscard]] std::uint64_t pages() const override { return layouts_.size(); }
  [[nodiscard]] const Layout& page_layout(std::uint64_t page) const override {
    return layouts_[page];
  }

  void read_page(std::uint64_t page, std::byte* to) const override {
    if (as_flags_ && kept_[page] == pieces_.size(page)) {
      std::fill_n(to, kept_[page], std::byte{1});
      return;
    }
    const DataPieces::Piece piece = pieces_.read(page);
    if (piece.kept() != kept_[page]) refuse("it changed while it was being read");
    if (as_flags_) {
      std::ranges::copy(std::as_bytes(std::span(piece.is_data)), to);
      return;
    }
    dispatch(layout().dtype, [&]<class T>(T) {
      const std::span<const T> all = View(piece.samples).as<T>();
      for (std::uint64_t at = 0; at < all.size(); ++at) {
        if (piece.is_data[at] == 0) continue;
        std::memcpy(to, &all[at], sizeof(T));
        to += sizeof(T);
      }
    });
  }

 private:
  using Counts = std::vector<std::uint64_t>;

  static Counts count_kept(const DataPieces& pieces) {
    Counts kept(pieces.count());
    for (std::uint64_t piece = 0; piece < kept.size(); ++piece) {
      kept[piece] = pieces.is_all_data(piece) ? pieces.size(piece) : pieces.read(piece).kept();
    }
    return kept;
  }

  PieceReader(const DataPieces& pieces, bool as_flags, const Counts& kept)
      : Reader(as_flags ? Layout{DType::u8, {pieces.reader->layout().size()}}
                        : Layout{pieces.reader->layout().dtype,
                                 {std::reduce(kept.begin(), kept.end())}}),
        pieces_(pieces),
        as_flags_(as_flags),
        kept_(kept) {
    for (std::uint64_t piece = 0; piece < kept.size(); ++piece) {
      layouts_.push_back({layout().dtype, {as_flags ? pieces.size(piece) : kept[piece]}});
    }
    remarks = pieces.reader->remarks;
    remarks.ignored = pieces.reader->layout().size() - std::reduce(kept.begin(), kept.end());
  }

  DataPieces pieces_;
  bool as_flags_;
  Counts kept_;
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

std::shared_ptr<const Reader> without_nodata(std::shared_ptr<const Reader> reader,
                                             const std::optional<Scalar>& given) {
  if (!given && declared_nodata(*reader).empty()) return reader;
  auto data = std::make_shared<PieceReader>(DataPieces(reader, given), false);
  return data->remarks.ignored == 0 ? reader : data;
}

std::shared_ptr<const Reader> validity_of(std::shared_ptr<const Reader> reader,
                                          const std::optional<Scalar>& given) {
  return std::make_shared<PieceReader>(DataPieces(std::move(reader), given), true);
}

}  // namespace yoke::io
