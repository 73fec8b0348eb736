// bs: a Bezier surface. A task is some whole rows of it, with about as many points as Chai's tile.
#include <algorithm>
#include <cmath>

#include "chai/benchmark.hpp"
#include "chai/glibc_random.hpp"
#include "chai/number_file.hpp"
#include "yoke/algorithm.hpp"

namespace yoke::chai {
namespace {

struct ControlPoint {
  double x = 0, y = 0, z = 0;

  YOKE_HD ControlPoint operator*(double by) const { return {x * by, y * by, z * by}; }
  YOKE_HD ControlPoint operator+(const ControlPoint& more) const {
    return {x + more.x, y + more.y, z + more.z};
  }
};

/// The sum of term(k) u^k (1 - u)^(degree - k), by Horner's rule.
template <class Term>
YOKE_HD ControlPoint blend(unsigned degree, double u, Term term) {
  ControlPoint sum = term(0);
  double power = 1;
  for (unsigned k = 1; k <= degree; ++k) {
    power *= u;
    sum = sum * (1 - u) + term(k) * power;
  }
  return sum;
}

struct Surface {
  unsigned degree, side;

  /// Each control point has been multiplied by its two binomials.
  YOKE_HD void operator()(std::uint64_t p, std::uint64_t q, Tile<const ControlPoint> control,
                          Tile<ControlPoint> out) const {
    const double v = static_cast<double>(q) / (side - 1.0);
    out(p, q) = blend(degree, static_cast<double>(p) / (side - 1.0), [&](unsigned k) {
      return blend(degree, v, [&](unsigned l) { return control(k, l); });
    });
  }
};

double binomial(unsigned n, unsigned k) { return k == 0 ? 1 : binomial(n - 1, k - 1) * n / k; }

std::array<ControlPoint, 16> load_points(Setting& setting) {
  std::array<ControlPoint, 16> points;
  if (!setting.has_input()) {
    GlibcRandom random(1);
    const auto draw = [&] { return static_cast<double>(random()) / 0x1p30 - 1; };
    for (ControlPoint& point : points) point = {draw(), draw(), draw()};
    return points;
  }
  NumberFile file(setting.flags.text("-f"));
  for (ControlPoint& point : points) {
    file.begin_line(3, "a control point");
    point = {file.real("x"), file.real("y"), file.real("z")};
    if (std::max({std::abs(point.x), std::abs(point.y), std::abs(point.z)}) > 1e100)
      file.refuse("a control point must lie within 1e100 of 0");
  }
  file.end("the 16 control points");
  return points;
}

class Bezier final : public plugin::Instance {
 public:
  explicit Bezier(Setting& setting) : setting_(setting) {
    const auto flag = [&](const char* name, unsigned least, unsigned most) {
      return static_cast<unsigned>(setting.flags.whole(name, {least, most}));
    };
    surface_ = {flag("-m", 0, 256), flag("-n", 2, 65535)};
    const unsigned tile_side = flag("-i", 1, 32);
    rows_in_task_ = task_count(std::uint64_t{tile_side} * tile_side, surface_.side);
    points_ = load_points(setting);
    const unsigned m = surface_.degree;
    control_ = setting.allocate<ControlPoint>({m + 1, m + 1});
    for (unsigned i = 0; i < control_.size(); ++i)
      control_[i] = points_.at(i % 16) * (binomial(m, i / (m + 1)) * binomial(m, i % (m + 1)));
    out_ = setting.allocate<ControlPoint>({surface_.side, surface_.side});
  }

  WorkloadRef fresh() override {
    std::ranges::fill(out_, ControlPoint{});
    const unsigned order = surface_.degree + 1;
    const std::uint64_t n = surface_.side;
    return loop(Grid{{0, n}, {0, n}},
                uses(read_all(control_, {order, order}), overwrite(out_, {n, n})), surface_,
                {.task_size = rows_in_task_, .name = "bs"});
  }

  plugin::Result result() override {
    coordinates_.clear();
    for (const ControlPoint& point : out_)
      coordinates_.insert(coordinates_.end(), {point.x, point.y, point.z});
    return {.array = coordinates_, .shape = plugin::Shape{surface_.side, surface_.side, 3}};
  }

  std::string mismatch() override {
    const unsigned m = surface_.degree;
    std::vector<std::vector<double>> basis(surface_.side);
    for (unsigned p = 0; p < basis.size(); ++p) {
      const double u = p / (surface_.side - 1.0);
      for (unsigned k = 0; k <= m; ++k)
        basis[p].push_back(binomial(m, k) * std::pow(u, k) * std::pow(1 - u, m - k));
    }
    result();
    auto found = coordinates_.begin();
    double error = 0;
    double size = 0;
    for (const std::vector<double>& down : basis) {
      setting_.check_interrupt();
      for (const std::vector<double>& across : basis) {
        ControlPoint sum;
        for (unsigned i = 0; i < control_.size(); ++i)
          sum = sum + points_.at(i % 16) * (down[i / (m + 1)] * across[i % (m + 1)]);
        for (const double value : {sum.x, sum.y, sum.z}) {
          error += std::abs(*found++ - value);
          size += std::abs(value);
        }
      }
    }
    if (error == 0 || error / size < 1e-6) return {};
    return "the surface is off by " + std::to_string(error / size) + " of its size";
  }

 private:
  const Setting& setting_;
  Surface surface_{};
  std::array<ControlPoint, 16> points_;
  std::span<ControlPoint> control_;
  std::uint64_t rows_in_task_ = 1;
  std::span<ControlPoint> out_;
  std::vector<double> coordinates_;
};

}  // namespace

Benchmark bs() {
  return {.name = "bs",
          .summary = "A Bezier surface",
          .defaults = {"16", "32", "4", "5", "50", "0.1"},
          .sharing = Sharing::whole_tasks,
          .flags = {{"-f", "The 16 control points", "FILE", "input/control.txt"},
                    {"-m", "The degree", "N", "3"},
                    {"-n", "Points along a side", "N", "300"},
                    {"-i"}},
          .make = make<Bezier>,
          .square_blocks = true};
}

}  // namespace yoke::chai
