#include <algorithm>
#include <atomic>
#include <cstring>

#include "bench/bench.hpp"
#include "bench/cpu_peers.hpp"

namespace yoke::bench {
namespace {

struct Matrix {
  Matrix(Bench& bench, const Case& of, const PadOptions& options)
      : shape(options), pattern(of.dtype, Texture::uniform), buffer(bench.data(of, pattern)) {}

  void restore() const { pattern.fill(buffer.data, buffer.bytes().size); }

  [[nodiscard]] bool is_padded(const void* padded) const {
    const std::uint64_t data = shape.cols * size_of(buffer.dtype);
    const std::vector<std::byte> zeros(shape.pad * size_of(buffer.dtype));
    std::atomic<bool> right{true};
    in_parallel(shape.rows, (1 << 20) / data, [&](std::uint64_t begin, std::uint64_t end) {
      for (std::uint64_t row = begin; row < end; ++row) {
        const auto* start = static_cast<const std::byte*>(padded) + row * (data + zeros.size());
        if (!pattern.matches(start, row * data, data) ||
            std::memcmp(start + data, zeros.data(), zeros.size()) != 0) {
          right = false;
        }
      }
    });
    return right;
  }

  PadOptions shape;
  Pattern pattern;
  MutableView buffer;
};

Job padding_job(const std::shared_ptr<Matrix>& it) {
  return {
      [it](Runtime& runtime, const RunOptions& run) { pad(runtime, it->buffer, it->shape, run); },
      [it] { it->restore(); }, [it] { return it->is_padded(it->buffer.data); }};
}

PadOptions rows_to_fill(std::uint64_t bytes, DType dtype, std::uint64_t cols, std::uint64_t pad) {
  return {.rows = bytes / size_of(dtype) / (cols + pad), .cols = cols, .pad = pad};
}

void pad_case(Bench& bench, DType dtype, std::uint64_t cols, std::uint64_t pad) {
  const PadOptions shape = rows_to_fill(bench.settings().bytes, dtype, cols, pad);
  const Case of = make_case(
      "pad", dtype, Memory::pinned, shape.rows * (cols + pad) * size_of(dtype),
      std::to_string(shape.rows) + "x" + std::to_string(cols) + "+" + std::to_string(pad));
  if (!bench.wants(of)) return;
  const auto it = std::make_shared<Matrix>(bench, of, shape);
  std::vector<Runner> runners = bench.policies(of, padding_job(it));

  void* const out = bench.output(of.bytes);
  const auto prepare = [&] {
    it->restore();
    it->pattern.fill(out, of.bytes);
  };
  const auto check = [&] { return it->is_padded(out); };
  runners.push_back({"peer:tbb", [&] { tbb_pad(it->buffer, out, shape); }, prepare, check});
  if (GpuPeers* gpu = bench.gpu()) {
    runners.push_back(
        {"peer:memcpy2d", [&, gpu] { gpu->pad(it->buffer, out, shape); }, prepare, check});
  }
  bench.run(of, runners);
}

}  // namespace

Job pad_job(Bench& bench, const Case& of) {
  return padding_job(
      std::make_shared<Matrix>(bench, of, rows_to_fill(of.bytes, of.dtype, 1000, 24)));
}

void pad_cases(Bench& bench) {
  pad_case(bench, DType::f64, 16383, 1);
  pad_case(bench, DType::f64, 1000, 24);
  pad_case(bench, DType::f64, 1025, 1023);
  pad_case(bench, DType::u8, 4093, 6);
}

}  // namespace yoke::bench
