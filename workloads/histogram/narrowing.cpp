// A narrower keeps the furthest offset of a sample from the start of the range. That is unsigned,
// so a sample below the range seems far above it.
//
// It uses intrinsics because Highway 1.0 cannot pack two vectors into bytes, and guards each
// conversion of floats against overflow. The float loop would be nearly half as long again.
#include "histogram/narrowing.hpp"

#include <immintrin.h>

#include <bit>

#include "prefetch.hpp"

#define YOKE_NARROWING gnu::target("avx512f,avx512bw,avx512dq")

namespace yoke::detail {
namespace {

class CellNarrower {
 public:
  [[YOKE_NARROWING]] explicit CellNarrower(const CellMap<std::uint16_t>& map)
      : map_(map), furthest_(_mm512_setzero_si512()) {}

  [[YOKE_NARROWING]] __m512i bytes_for(const std::byte* samples) {
    const __m512i first = cells_for(samples);
    return _mm512_packus_epi16(first, cells_for(samples + line_bytes));
  }

  [[YOKE_NARROWING, nodiscard]] bool all_were_inside() const {
    return _mm512_cmpgt_epu16_mask(furthest_, each(map_.last - map_.first)) == 0;
  }

 private:
  [[YOKE_NARROWING]] static __m512i each(unsigned value) {
    return _mm512_set1_epi16(static_cast<std::int16_t>(value));
  }

  [[YOKE_NARROWING]] __m512i cells_for(const std::byte* samples) {
    const __m512i offsets =
        _mm512_sub_epi16(_mm512_loadu_si512(samples), each(map_.first_sample()));
    furthest_ = _mm512_max_epu16(furthest_, offsets);
    return _mm512_srlv_epi16(offsets, each(map_.shift));
  }

  CellMap<std::uint16_t> map_;
  __m512i furthest_;
};

/// EdgeMap::by_inner_edge, 16 samples at a time. A float that is not negative sorts as its bits do.
class FloatNarrower {
 public:
  [[YOKE_NARROWING]] explicit FloatNarrower(const EdgeMap<float>& map)
      : map_(map), furthest_(_mm512_setzero_si512()) {}

  [[YOKE_NARROWING]] __m512i bytes_for(const std::byte* samples) {
    const __m512i first = halves_for(samples);
    return _mm512_packus_epi16(first, halves_for(samples + 2 * line_bytes));
  }

  [[YOKE_NARROWING, nodiscard]] bool all_were_inside() const {
    const __m512i width = _mm512_set1_epi32(std::bit_cast<int>(map_.inner_end() - map_.lo));
    return _mm512_cmpge_epu32_mask(furthest_, width) == 0;
  }

 private:
  static constexpr __mmask16 all = 0xFFFF;

  [[YOKE_NARROWING]] __m512i halves_for(const std::byte* samples) {
    const __m512i first = bins_for(samples);
    return _mm512_packus_epi32(first, bins_for(samples + line_bytes));
  }

  [[YOKE_NARROWING]] __m512i bins_for(const std::byte* samples) {
    const __m512 values = _mm512_loadu_ps(samples);
    const __m512 offsets = values - map_.lo;
    furthest_ = _mm512_maskz_max_epu32(all, furthest_, _mm512_castps_si512(offsets));
    const __m512i edges = _mm512_maskz_cvttps_epi32(all, offsets * map_.scale + 0.5F);
    const __m512 at_edges = _mm512_maskz_cvtepi32_ps(all, edges) * map_.step + map_.lo;
    const __mmask16 under = _mm512_cmp_ps_mask(values, at_edges, _CMP_LT_OQ);
    return _mm512_mask_sub_epi32(edges, under, edges, _mm512_set1_epi32(1));
  }

  EdgeMap<float> map_;
  __m512i furthest_;
};

template <class Narrower, class Map>
[[YOKE_NARROWING]] bool narrow_batch(const Map& map, const std::byte* samples,
                                     std::uint8_t* bytes) {
  Narrower narrower(map);
  for (std::size_t at = 0; at < batch_samples; at += line_bytes) {
    _mm512_storeu_si512(bytes + at,
                        narrower.bytes_for(samples + at * sizeof(typename Map::Sample)));
  }
  return narrower.all_were_inside();
}

}  // namespace

bool narrow_if_inside(const AnySlotMap& map, const std::byte* samples, std::uint8_t* bytes) {
  if (const auto* cells = std::get_if<CellMap<std::uint16_t>>(&map)) {
    return narrow_batch<CellNarrower>(*cells, samples, bytes);
  }
  const auto* edges = std::get_if<EdgeMap<float>>(&map);
  return edges != nullptr && edges->method == EdgeMethod::compute &&
         narrow_batch<FloatNarrower>(*edges, samples, bytes);
}

}  // namespace yoke::detail
