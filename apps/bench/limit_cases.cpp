// What the machine can move, whatever the software.
#include <atomic>

#include "bench/bench.hpp"
#include "bench/cpu_peers.hpp"

namespace yoke::bench {
namespace {

/// CPU threads read from one end of the data and, if there is a GPU, its copy engine from the
/// other, until they meet.
void read_from_both_ends(std::span<const float> data, unsigned threads, GpuPeers* gpu) {
  constexpr std::uint64_t piece = (1 << 20) / sizeof(float);
  const std::uint64_t pieces = task_count(data.size(), piece);
  std::atomic<std::uint64_t> taken{0};
  std::atomic<std::uint64_t> front{0};
  std::atomic<double> sink{0};
  const auto part = [&](Range range) {
    const Range items = items_of(range, piece, data.size());
    return data.subspan(items.begin, items.size());
  };
  const auto copy = [&] {
    for (std::uint64_t back = pieces;;) {
      const std::uint64_t want =
          std::min<std::uint64_t>(32, (pieces - std::min(pieces, taken.load())) / 4 + 1);
      const std::uint64_t before = taken.fetch_add(want);
      if (before >= pieces) return;
      const std::uint64_t got = std::min(want, pieces - before);
      gpu->copy_in(bytes_of(part({back - got, back})));
      back -= got;
    }
  };
  in_parallel(threads, 1, [&](std::uint64_t begin, std::uint64_t /*end*/) {
    if (begin == 0 && gpu != nullptr) copy();
    while (taken++ < pieces) {
      const std::uint64_t next = front++;
      sink = vector_sum(part({next, next + 1}));
    }
  });
}

}  // namespace

Runner host_read_limit(Bench& bench, Bytes data) {
  const std::span floats(static_cast<const float*>(data.data), data.size / sizeof(float));
  return {"limit:host-read", [&bench, floats] {
            read_from_both_ends(floats, bench.runtime().threads(), bench.gpu());
          }};
}

void limit_cases(Bench& bench) {
  GpuPeers* const gpu = bench.gpu();
  const unsigned threads = bench.runtime().threads();

  if (const Case of{"limit", DType::f32, Memory::pinned, bench.settings().bytes, "read"};
      bench.wants(of)) {
    const View data = bench.data(of);
    std::vector<Runner> runners{
        {"limit:cpu-read", [&] { read_from_both_ends(data.as<float>(), threads, nullptr); }}};
    if (gpu != nullptr) {
      runners.push_back({"limit:link", [&] { gpu->copy_in(data.bytes()); }});
      runners.push_back(host_read_limit(bench, data.bytes()));
    }
    bench.run(of, runners);
  }

  // A copy of half the data reads and writes as many bytes as the whole has.
  if (const Case of{"limit", DType::f32, Memory::device, bench.settings().bytes, "copy"};
      bench.wants(of)) {
    const View data = bench.data(of);
    bench.run(of, {{"limit:gpu-memory", [&] { gpu->copy_in({data.data, of.bytes / 2, true}); }}});
  }
}

}  // namespace yoke::bench
