// A command that takes a second column of its table: `dot FILE --columns X --with Y`.
#include <numeric>

#include "yoke/plugin.hpp"

namespace {

namespace plugin = yoke::plugin;

class Dot final : public plugin::Instance {
 public:
  explicit Dot(plugin::Host& host) : x_(host.read(0).as<double>()), y_(host.read(1).as<double>()) {}

  static yoke::Plan plan() { return {.name = "dot", .tasks = 1, .task_bytes = 1}; }
  void cpu(const yoke::Claim& /*claim*/) { sum_ = dot(); }

  yoke::WorkloadRef fresh() override { return *this; }
  plugin::Result result() override { return {.fields = {{"dot", sum_}}}; }
  std::string mismatch() override { return sum_ == dot() ? "" : "the sum differs"; }

 private:
  [[nodiscard]] double dot() const {
    return std::inner_product(x_.begin(), x_.end(), y_.begin(), 0.0);
  }

  std::span<const double> x_, y_;
  double sum_ = 0;
};

}  // namespace

YOKE_PLUGIN({.name = "dot",
             .options = {{"--with", "The other factor", "COLUMN"}},
             .inputs = {{.dtype = yoke::DType::f64}},
             .prepare = [](plugin::Host& host) { return std::make_unique<Dot>(host); },
             .columns = {"--with"}})
