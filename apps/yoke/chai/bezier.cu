// bs: a Bezier surface. A task is a square tile of it.
#include <algorithm>
#include <cmath>

#include "chai/benchmark.hpp"
#include "chai/glibc_random.hpp"
#include "chai/number_file.hpp"
#include "yoke/algorithm.hpp"

namespace yoke::chai {
namespace {

struct Point {
  double x = 0, y = 0, z = 0;

  YOKE_HD Point operator*(double by) const { return {x * by, y * by, z * by}; }
  YOKE_HD Point operator+(const Point& more) const { return {x + more.x, y + more.y, z + more.z}; }
};

/// The sum of term(k) u^k (1 - u)^(degree - k), by Horner's rule.
template <class Term>
YOKE_HD Point blend(unsigned degree, double u, Term term) {
  Point sum = term(0);
  double power = 1;
  for (unsigned k = 1; k <= degree; ++k) {
    power *= u;
    sum = sum * (1 - u) + term(k) * power;
  }
  return sum;
}

/// The surface is stored a tile at a time, so that a task's points are a row of the array.
struct Surface {
  unsigned degree, side, tile_side, tiles_across;

  /// Each control point has been multiplied by its two binomials.
  YOKE_HD void operator()(std::uint64_t tile, std::uint64_t cell, Tile<const Point> control,
                          Tile<Point> out) const {
    const auto at = static_cast<unsigned>(cell);
    const unsigned p = static_cast<unsigned>(tile) / tiles_across * tile_side + at / tile_side;
    const unsigned q = static_cast<unsigned>(tile) % tiles_across * tile_side + at % tile_side;
    const double v = q / (side - 1.0);
    out(tile, cell) = blend(degree, p / (side - 1.0), [&](unsigned k) {
      return blend(degree, v, [&](unsigned l) { return control(k, l); });
    });
  }
};

double binomial(unsigned n, unsigned k) { return k == 0 ? 1 : binomial(n - 1, k - 1) * n / k; }

std::array<Point, 16> load_points(Setting& setting) {
  std::array<Point, 16> points;
  if (!setting.has_input()) {
    GlibcRandom random(1);
    const auto draw = [&] { return static_cast<double>(random()) / 0x1p30 - 1; };
    for (Point& point : points) point = {draw(), draw(), draw()};
    return points;
  }
  NumberFile file(setting.flags.text("-f"));
  for (Point& point : points) {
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
    surface_ = {flag("-m", 0, 256), flag("-n", 2, 65535), flag("-i", 1, 32), 0};
    surface_.tiles_across = static_cast<unsigned>(task_count(surface_.side, surface_.tile_side));
    points_ = load_points(setting);
    const unsigned m = surface_.degree;
    control_ = setting.allocate<Point>({m + 1, m + 1});
    for (unsigned i = 0; i < control_.size(); ++i)
      control_[i] = points_.at(i % 16) * (binomial(m, i / (m + 1)) * binomial(m, i % (m + 1)));
    tiles_ = {surface_.tiles_across * surface_.tiles_across,
              surface_.tile_side * surface_.tile_side};
    out_ = setting.allocate<Point>(tiles_);
  }

  WorkloadRef fresh() override {
    std::ranges::fill(out_, Point{});
    const unsigned order = surface_.degree + 1;
    return loop(Grid{{0, tiles_[0]}, {0, tiles_[1]}},
                uses(read_all(control_, {order, order}), write(out_, tiles_)), surface_,
                {.task_size = 1, .name = "bs"});
  }

  plugin::Result result() override {
    const std::uint64_t n = surface_.side;
    const std::uint64_t i = surface_.tile_side;
    rows_.clear();
    for (std::uint64_t p = 0; p < n; ++p) {
      for (std::uint64_t q = 0; q < n; ++q) {
        const Point point = out_[((p / i * surface_.tiles_across + q / i) * i + p % i) * i + q % i];
        rows_.insert(rows_.end(), {point.x, point.y, point.z});
      }
    }
    return {.array = rows_, .shape = plugin::Shape{n, n, 3}};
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
    auto found = rows_.begin();
    double error = 0;
    double size = 0;
    for (const std::vector<double>& down : basis) {
      setting_.check_interrupt();
      for (const std::vector<double>& across : basis) {
        Point sum;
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
  std::array<Point, 16> points_;
  std::span<Point> control_;
  Extents tiles_;
  std::span<Point> out_;
  std::vector<double> rows_;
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
