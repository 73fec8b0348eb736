#include <iostream>
#include <yoke/algorithm.hpp>

int main() {
  yoke::Runtime runtime;
  yoke::Buffer<double> terms(runtime, 1 << 24);
  const yoke::Range all{0, terms.size()};
  double* x = terms.data();
  yoke::for_each(runtime, all, [=] YOKE_HD(std::uint64_t i) { x[i] = 1 / double(i + 1); });
  const auto square = [=] YOKE_HD(std::uint64_t i) { return x[i] * x[i]; };
  const auto [sum, report] = yoke::transform_reduce(runtime, all, 0.0, std::plus{}, square, {},
                                                    {.policy = yoke::Policy::dynamic});
  std::cout << "sum " << sum << ", CPU tasks " << report.tasks.cpu << ", GPU tasks "
            << report.tasks.gpu << '\n';
}
