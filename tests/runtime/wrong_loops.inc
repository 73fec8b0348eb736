// Each of these must not compile. The test counts the errors, and reads them.
#include "yoke/rounds.hpp"

int on_the_host(int value);

struct Unmarked {
  void operator()(std::uint64_t i, yoke::Tile<int> out) const { out[i] = 1; }
};

void wrong(yoke::Runtime& runtime, std::vector<int>& cells, int n) {
  using yoke::Tile;
  const auto uses = yoke::uses(yoke::write(cells));
#if defined(UNMARKED_LAMBDA)
  yoke::for_each(runtime, {0, n}, uses, [](std::uint64_t i, Tile<int> out) { out[i] = 1; });
#elif defined(UNMARKED_FUNCTOR)
  yoke::for_each(runtime, {0, n}, uses, Unmarked{});
#elif defined(UNMARKED_CALLEE)
  yoke::for_each(runtime, {0, n}, uses,
                 [] YOKE_HD(std::uint64_t i, Tile<int> out) { out[i] = on_the_host(1); });
#elif defined(WRONG_BODY)
  yoke::for_each(runtime, {0, n}, uses, [] YOKE_HD(std::uint64_t /*i*/) {});
#endif
}
