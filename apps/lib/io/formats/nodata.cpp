#include "io/formats/nodata.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <limits>
#include <numeric>
#include <pugixml.hpp>
#include <vector>

#include "io/base/message.hpp"
#include "io/formats/payload.hpp"

namespace yoke::io {
namespace {

/// For a file that can be read by range, so that a large one can still be streamed.
constexpr std::uint64_t stretch_elements = std::uint64_t{1} << 22;

template <class T>
bool stands_for(T sample, T nodata, bool by_gdal) {
  if constexpr (std::is_floating_point_v<T>) {
    // The commonest value is the end of f32's range, which is written to as few as six digits.
    const auto is_extreme = [](double value) {
      return std::abs(std::abs(value) / std::numeric_limits<float>::max() - 1) < 1e-5;
    };
    if (std::isnan(sample)) return true;
    if (is_extreme(nodata) && is_extreme(sample) && (sample < 0) == (nodata < 0)) return true;
    // GDAL adds in the samples' type, so near the end of its range the tolerance is infinite.
    constexpr T tolerance = 2 * std::numeric_limits<float>::epsilon();
    if (by_gdal && std::abs(sample - nodata) < tolerance * std::abs(sample + nodata)) return true;
  }
  return sample == nodata;
}

/// None if no sample can be it. For an integer type, GDAL cuts the fraction off a value in range.
template <class T>
std::optional<T> as_sample(const Scalar& value, bool by_gdal) {
  const double real = value.to<double>().value_or(0);
  if constexpr (std::is_floating_point_v<T>) {
    return value.to<T>().value_or(static_cast<T>(std::copysign(INFINITY, real)));
  } else {
    const bool cuts = by_gdal && value.is_float() && Scalar(std::floor(real)).to<T>() &&
                      Scalar(std::ceil(real)).to<T>();
    return cuts ? static_cast<T>(real) : value.to<T>();
  }
}

bool marks_any(const Nodata& nodata) {
  return nodata.value || !nodata.pixel.empty() || nodata.masked || nodata.has_gaps;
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
    return !given_ && !marks_any(rule(piece));
  }

  /// With `only_flags`, it reads no samples where a mask alone decides.
  [[nodiscard]] Piece read(std::uint64_t piece, bool only_flags) const {
    const Nodata nodata = rule(piece);
    const bool needs_samples = !only_flags || given_ || nodata.value || !nodata.pixel.empty();
    HostArray samples({reader->layout().dtype, {needs_samples ? size(piece) : 0}});
    std::vector<std::uint8_t> is_data(size(piece), 1);
    if (needs_samples) {
      auto* const to = static_cast<std::byte*>(samples.view().data);
      payload_ != nullptr ? payload_->read_range(piece * stretch_elements, size(piece), to)
                          : reader->read_page(piece, to);
    }
    if (nodata.masked || nodata.has_gaps) apply_mask(reader->read_mask(piece), is_data);
    dispatch(samples.layout().dtype, [&]<class T>(T) {
      apply_values(View(samples).as<T>(), nodata, is_data);
      apply_values(View(samples).as<T>(), {.value = given_}, is_data);
    });
    return {std::move(samples), std::move(is_data)};
  }

  std::shared_ptr<const Reader> reader;

 private:
  /// What the file declares. A given number stands in for a declaration that cannot be read.
  [[nodiscard]] Nodata rule(std::uint64_t piece) const {
    Nodata declared = reader->nodata(piece);
    if (!declared.fault.empty() && (!given_ || std::isnan(given_->to<double>().value_or(0))))
      refuse("{}; give --nodata V, or --nodata none", declared.fault);
    return declared;
  }

  /// `mask` has a byte for each sample or for each pixel.
  static void apply_mask(View mask, std::span<std::uint8_t> is_data) {
    const std::span<const std::uint8_t> bytes = mask.as<std::uint8_t>();
    const std::uint64_t channels = is_data.size() / bytes.size();
    for (std::uint64_t channel = 0; channel < channels; ++channel) {
      for (std::uint64_t pixel = 0; pixel < bytes.size(); ++pixel)
        is_data[pixel * channels + channel] = bytes[pixel] != 0 ? 1 : 0;
    }
  }

  template <class T>
  static void apply_values(std::span<const T> all, const Nodata& nodata,
                           std::span<std::uint8_t> is_data) {
    if (nodata.value || !nodata.pixel.empty()) {
      const std::optional<T> value = as_sample<T>(nodata.value.value_or(NAN), nodata.by_gdal);
      for (std::uint64_t at = 0; value && at < all.size(); ++at) {
        if (stands_for(all[at], *value, nodata.by_gdal)) is_data[at] = 0;
      }
    }
    std::vector<std::optional<T>> pixel;
    pixel.reserve(nodata.pixel.size());
    for (const Scalar& value : nodata.pixel) pixel.push_back(as_sample<T>(value, true));
    for (std::uint64_t at = 0; !pixel.empty() && at < all.size(); at += pixel.size()) {
      if (std::equal(pixel.begin(), pixel.end(), &all[at]))
        std::fill_n(&is_data[at], pixel.size(), 0);
    }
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
    const DataPieces::Piece piece = pieces_.read(page, as_flags_);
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
      kept[piece] =
          pieces.is_all_data(piece) ? pieces.size(piece) : pieces.read(piece, true).kept();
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
    const Nodata nodata = reader.nodata(page);
    std::vector<std::string> ways;
    if (nodata.value) ways.push_back("the nodata value " + nodata.value->text());
    if (!nodata.pixel.empty()) ways.emplace_back("NODATA_VALUES");
    if (!nodata.fault.empty()) ways.emplace_back("a nodata value");
    if (nodata.masked) ways.emplace_back("a mask");
    if (!ways.empty()) return fmt::to_string(fmt::join(ways, " and "));
  }
  return {};
}

void refuse_nodata_beside(const std::string& path, const Nodata& declared) {
  std::error_code unknown;
  const bool has_mask = std::filesystem::exists(path + ".msk", unknown);
  pugi::xml_document notes;
  const auto is_other = [&](const pugi::xpath_node& found) {
    const std::optional<Scalar> value = Scalar::parse(found.node().child_value());
    return !value || !declared.value || value->text() != declared.value->text();
  };
  if (has_mask ||
      (notes.load_file((path + ".aux.xml").c_str()) &&
       std::ranges::any_of(notes.select_nodes("//NoDataValue | //MDI[@key='NODATA_VALUES']"),
                           is_other))) {
    refuse("the {} file beside it marks nodata, and is not read; give --nodata V, or --nodata none",
           has_mask ? ".msk" : ".aux.xml");
  }
}

std::shared_ptr<const Reader> without_nodata(std::shared_ptr<const Reader> reader,
                                             const std::optional<Scalar>& given) {
  if (!given && declared_nodata(*reader).empty() && !reader->nodata(0).has_gaps) return reader;
  auto data = std::make_shared<PieceReader>(DataPieces(reader, given), false);
  return data->remarks.ignored == 0 ? reader : data;
}

std::shared_ptr<const Reader> validity_of(std::shared_ptr<const Reader> reader,
                                          const std::optional<Scalar>& given) {
  return std::make_shared<PieceReader>(DataPieces(std::move(reader), given), true);
}

}  // namespace yoke::io
