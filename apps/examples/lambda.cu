// Sums 1/n^2 on both sides at once: example-lambda [emulated]
#include <iostream>
#include <string_view>
#include <yoke/algorithm.hpp>

int main(int argc, char** argv) {
  const bool emulated = argc > 1 && std::string_view(argv[1]) == "emulated";
  yoke::RuntimeOptions options;
  if (emulated) options.devices = yoke::Devices::emulated();
  yoke::Runtime runtime(options);
  yoke::Buffer<double> terms(runtime, 1 << 24);
  const yoke::Range all{0, terms.size()};
  double* x = terms.data();
  yoke::for_each(runtime, all, [=] YOKE_HD(std::uint64_t i) { x[i] = 1 / double(i + 1); });

  const auto square = [=] YOKE_HD(std::uint64_t i) { return x[i] * x[i]; };
  const auto [sum, report] = yoke::transform_reduce(runtime, all, 0.0, std::plus{}, square,
                                                    {.policy = yoke::Policy::dynamic});
  std::cout << "sum " << sum << ", CPU tasks " << report.tasks.cpu << ", GPU tasks "
            << report.tasks.gpu << '\n';
}
