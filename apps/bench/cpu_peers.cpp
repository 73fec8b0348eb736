#include "bench/cpu_peers.hpp"

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_reduce.h>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "bench/parallel.hpp"
#include "prefetch.hpp"

namespace yoke::bench {
namespace {

using Indices = tbb::blocked_range<std::size_t>;
constexpr std::size_t peer_grain = 1 << 16;

/// `bin_of` gives `bins` for a sample that is in none.
template <std::size_t Tables, class T, class BinOf>
std::vector<std::uint64_t> count_with_tables(std::span<const T> samples, unsigned bins,
                                             BinOf bin_of) {
  const std::size_t stride = bins + 8;
  tbb::enumerable_thread_specific<std::vector<std::uint32_t>> locals(Tables * stride);
  tbb::parallel_for(Indices(0, samples.size(), peer_grain), [&](const Indices& range) {
    std::uint32_t* const tables = locals.local().data();
    const T* sample = samples.data() + range.begin();
    const T* const end = sample + range.size();
    const std::size_t step = stride;
    // It is bound by its increments, and a prefetch only slows it.
    for (; sample + Tables <= end; sample += Tables) {
      std::array<T, Tables> group{};
      std::memcpy(group.data(), sample, sizeof(group));
      for (std::size_t k = 0; k < Tables; ++k) ++tables[k * step + bin_of(group[k])];
    }
    for (; sample < end; ++sample) ++tables[bin_of(*sample)];
  });
  std::vector<std::uint64_t> counts(bins);
  for (const std::vector<std::uint32_t>& tables : locals) {
    for (std::size_t k = 0; k < Tables; ++k) {
      for (unsigned bin = 0; bin < bins; ++bin) counts[bin] += tables[k * stride + bin];
    }
  }
  return counts;
}

/// As in yoke's pad, it prefetches the source, and on x86-64 writes whole lines past the cache.
void copy_row(std::byte* to, const std::byte* from, std::size_t size) {
  using detail::line_bytes;
  std::size_t at = std::min(size, -reinterpret_cast<std::uintptr_t>(to) % line_bytes);
  std::memcpy(to, from, at);
  for (; at + line_bytes <= size; at += line_bytes) {
    detail::prefetch_beyond<line_bytes>(from + at);
#ifdef __x86_64__
    for (std::size_t part = at; part < at + line_bytes; part += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + part),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + part)));
    }
#else
    std::memcpy(to + at, from + at, line_bytes);
#endif
  }
  std::memcpy(to + at, from + at, size - at);
}

}  // namespace

void in_parallel(std::uint64_t count, std::uint64_t grain,
                 const std::function<void(std::uint64_t, std::uint64_t)>& body) {
  tbb::parallel_for(tbb::blocked_range<std::uint64_t>(0, count, std::max<std::uint64_t>(grain, 1)),
                    [&](const auto& range) { body(range.begin(), range.end()); });
}

std::vector<std::uint64_t> tbb_histogram(View samples, unsigned bins) {
  if (samples.dtype == DType::u8) {
    return count_with_tables<8>(samples.as<std::uint8_t>(), bins,
                                [](std::uint8_t byte) { return byte; });
  }
  if (samples.dtype == DType::u16) {
    const int shift = 16 - std::countr_zero(bins);
    return count_with_tables<4>(samples.as<std::uint16_t>(), bins,
                                [shift](std::uint16_t sample) { return sample >> shift; });
  }
  return count_with_tables<4>(samples.as<float>(), bins, [bins](float sample) {
    const bool in_range = sample >= 0 && sample <= 1;
    if (!in_range) return bins;
    return std::min(static_cast<unsigned>(sample * static_cast<float>(bins)), bins - 1);
  });
}

#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
double vector_sum(std::span<const float> values) {
  // Short enough for f32 lanes to stay accurate.
  constexpr std::size_t block = 1 << 12;
  double sum = 0;
  std::size_t at = 0;
  for (; at + block <= values.size(); at += block) {
    std::array<float, 64> lanes{};
    for (std::size_t row = at; row < at + block; row += lanes.size()) {
      detail::prefetch_beyond<sizeof(lanes)>(&values[row]);
      for (std::size_t lane = 0; lane < lanes.size(); ++lane) lanes[lane] += values[row + lane];
    }
    for (std::size_t lane = 16; lane < lanes.size(); ++lane) lanes[lane % 16] += lanes[lane];
    sum = std::accumulate(lanes.begin(), lanes.begin() + 16, sum);
  }
  return std::accumulate(values.begin() + static_cast<std::ptrdiff_t>(at), values.end(), sum);
}

double tbb_sum(std::span<const float> values) {
  return tbb::parallel_reduce(
      Indices(0, values.size(), peer_grain), 0.0,
      [&](const Indices& range, double sum) {
        return sum + vector_sum(values.subspan(range.begin(), range.size()));
      },
      std::plus<>());
}

void tbb_stencil(const float* in, float* out, std::uint64_t rows, std::uint64_t cols) {
  tbb::parallel_for(Indices(1, rows - 1, 16), [=](const Indices& range) {
    for (std::size_t y = range.begin(); y < range.end(); ++y) {
      const float* __restrict const above = in + (y - 1) * cols;
      const float* const row = above + cols;
      float* __restrict const next = out + y * cols;
      for (std::size_t x = 1; x < cols - 1; ++x) {
        next[x] = 0.25F * ((row[x - 1] + row[x + 1]) + (above[x] + row[x + cols]));
      }
    }
  });
}

void tbb_pad(View packed, void* padded, const PadOptions& matrix) {
  const std::uint64_t data = matrix.cols * size_of(packed.dtype);
  const std::uint64_t padding = matrix.pad * size_of(packed.dtype);
  in_parallel(matrix.rows, peer_grain / data, [&](std::uint64_t begin, std::uint64_t end) {
    for (std::uint64_t row = begin; row < end; ++row) {
      std::byte* const to = static_cast<std::byte*>(padded) + row * (data + padding);
      copy_row(to, static_cast<const std::byte*>(packed.data) + row * data, data);
      std::memset(to + data, 0, padding);
    }
#ifdef __x86_64__
    _mm_sfence();
#endif
  });
}

}  // namespace yoke::bench
