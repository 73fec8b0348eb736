#include <fmt/format.h>

#include <cstring>

#include "bench/bench.hpp"
#include "bench/cpu_peers.hpp"

namespace yoke::bench {
namespace {

struct PadProblem final : Problem {
  PadProblem(Bench& bench, const Case& of, const PadOptions& options)
      : shape(options), pattern(of.dtype), buffer(bench.data(of, pattern)) {}

  Choice run(Runtime& runtime, const RunOptions& run) override {
    return pad(runtime, buffer, shape, run).decision.choice;
  }
  void prepare() override { pattern.fill(buffer.data, buffer.bytes().size); }
  bool check() override { return is_padded(buffer.data); }

  [[nodiscard]] bool is_padded(const void* padded) const {
    const std::uint64_t data = shape.cols * size_of(buffer.dtype);
    const std::vector<std::byte> zeros(shape.pad * size_of(buffer.dtype));
    return for_all(shape.rows, (1 << 20) / data, [&](std::uint64_t row) {
      const auto* start = static_cast<const std::byte*>(padded) + row * (data + zeros.size());
      return pattern.matches(start, row * data, data) &&
             std::memcmp(start + data, zeros.data(), zeros.size()) == 0;
    });
  }

  PadOptions shape;
  Pattern pattern;
  MutableView buffer;
};

PadOptions rows_to_fill(std::uint64_t bytes, DType dtype, std::uint64_t cols, std::uint64_t pad) {
  return {.rows = bytes / size_of(dtype) / (cols + pad), .cols = cols, .pad = pad};
}

void pad_case(Bench& bench, DType dtype, std::uint64_t cols, std::uint64_t pad) {
  const PadOptions shape = rows_to_fill(bench.settings().bytes, dtype, cols, pad);
  const Case of{"pad", dtype, Memory::pinned, shape.rows * (cols + pad) * size_of(dtype),
                fmt::format("{}x{}+{}", shape.rows, cols, pad)};
  if (!bench.wants(of)) return;
  PadProblem problem(bench, of, shape);
  std::vector<Runner> runners = bench.policies(of, problem);

  void* const out = bench.output(of.bytes);
  const auto prepare = [&] {
    problem.prepare();
    problem.pattern.fill(out, of.bytes);
  };
  const auto check = [&] { return problem.is_padded(out); };
  runners.push_back({"peer:tbb", [&] { tbb_pad(problem.buffer, out, shape); }, prepare, check});
  if (GpuPeers* gpu = bench.gpu()) {
    runners.push_back(
        {"peer:memcpy2d", [&, gpu] { gpu->pad(problem.buffer, out, shape); }, prepare, check});
  }
  bench.run(of, runners);
}

}  // namespace

std::unique_ptr<Problem> pad_problem(Bench& bench, const Case& of) {
  return std::make_unique<PadProblem>(bench, of, rows_to_fill(of.bytes, of.dtype, 1000, 24));
}

void pad_cases(Bench& bench) {
  pad_case(bench, DType::f64, 16383, 1);
  pad_case(bench, DType::f64, 1000, 24);
  pad_case(bench, DType::f64, 1025, 1023);
  pad_case(bench, DType::u8, 4093, 6);
}

}  // namespace yoke::bench
