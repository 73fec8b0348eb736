#include "yoke/matmul.hpp"

#include <optional>

#include "yoke/plugin.hpp"

namespace yoke::cli {
namespace {

// As in numpy, a vector is a row on the left and a column on the right, and gives C no axis.
MatmulOptions matmul_options(const plugin::Host& host) {
  const Layout& a = host.layout(0);
  const Layout& b = host.layout(1);
  const auto refuse = [&](const std::string& cause) {
    throw InvalidArgument("cannot multiply " + a.text() + " by " + b.text() + ": " + cause);
  };
  if (a.shape.empty() || a.shape.size() > 2 || b.shape.empty() || b.shape.size() > 2) {
    refuse("each must have one or two dimensions");
  }
  if (a.dtype != b.dtype) refuse("they are of mixed types");
  if (a.dtype != DType::i32 && !is_float(a.dtype))
    refuse("the type must be i32, f32 or f64; for a text file, give --dtype");
  if (a.shape.back() != b.shape.front()) refuse("the inner sizes of the shapes differ");
  return {.m = a.shape.size() == 2 ? a.shape.front() : 1,
          .n = b.shape.size() == 2 ? b.shape.back() : 1,
          .k = a.shape.back(),
          .task_size = host.task_size()};
}

Layout product_layout(const Layout& a, const Layout& b) {
  Layout product{a.dtype};
  if (a.shape.size() == 2) product.shape.push_back(a.shape.front());
  if (b.shape.size() == 2) product.shape.push_back(b.shape.back());
  return product;
}

class MatmulInstance final : public plugin::Instance {
 public:
  explicit MatmulInstance(plugin::Host& host)
      : host_(host),
        options_(matmul_options(host)),
        product_(product_layout(host.layout(0), host.layout(1))),
        c_(host.allocate(product_.dtype, product_.size())),
        a_(host.read(0)),
        b_(host.read(1)) {}

  WorkloadRef fresh() override { return workload_.emplace(a_, b_, c_, options_); }

  plugin::Result result() override {
    return {
        .text = "the product is " + product_.text(),
        .fields = {{"dtype", std::string(name(product_.dtype))}, {"shape", View(product_.shape)}},
        .array = host_.on_host(c_),
        .shape = product_.shape};
  }

  std::string mismatch() override {
    const std::optional<std::uint64_t> index = reference::matmul_mismatch(
        host_.original(0), host_.original(1), host_.on_host(c_), options_);
    return index ? "element " + std::to_string(*index) + " is outside the error bound" : "";
  }

 private:
  plugin::Host& host_;
  MatmulOptions options_;
  Layout product_;
  MutableView c_;
  View a_;
  View b_;
  std::optional<Matmul> workload_;
};

plugin::Command matmul_command() {
  // --rows R --cols C multiplies R x C by C x R, and --size N two squares.
  const plugin::Shape usual{1024, 1024};
  const auto same = [](const plugin::Shape& asked) {
    return plugin::Shape{asked.front(), asked.back()};
  };
  const auto turned = [](const plugin::Shape& asked) {
    return plugin::Shape{asked.back(), asked.front()};
  };
  return {.name = "matmul",
          .summary = "A times B",
          .inputs = {{.name = "A", .shape = usual, .reshape = same},
                     {.name = "B", .shape = usual, .reshape = turned}},
          .prepare = [](plugin::Host& host) { return std::make_unique<MatmulInstance>(host); }};
}

}  // namespace
}  // namespace yoke::cli

YOKE_PLUGIN(yoke::cli::matmul_command())
