#include "chai/benchmark.hpp"

#include <unistd.h>

#include "sdk/data/storage.hpp"
#include "sdk/options/common_options.hpp"
#include "sdk/options/paths.hpp"
#include "yoke/observer.hpp"

namespace yoke::chai {
namespace {

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace

Setting::Setting(const plugin::Arguments& given, Runtime& on, Memory memory,
                 std::stop_token interrupt, bool as_chai_places)
    : flags(given),
      runtime(on),
      stop(std::move(interrupt)),
      memory_(memory),
      as_chai_places_(as_chai_places) {}

void* Setting::allocate_bytes(Extents shape, std::size_t element_bytes) {
  const Clock::time_point start = Clock::now();
  const io::Layout bytes{DType::u8, {shape[0], shape[1], shape[2], element_bytes}};
  const auto storage = std::make_shared<cli::Storage>(runtime, memory_, DType::u8, bytes.size());
  storage->clear_from(0);
  storage_.push_back(storage);
  allocation_seconds_ += std::chrono::duration<double>(Clock::now() - start).count();
  return storage->view().data;
}

bool Setting::has_input(const std::string& ending) {
  const std::string path = flags.text("-f") + ending;
  if (flags.has("-f") || exists(path)) return true;
  warnings.push_back(path + " is absent, so the input is seeded data");
  return false;
}

bool Setting::has_expected(const std::string& usual, const std::string& ending) {
  const std::string input = flags.text("-f") + ending;
  if (flags.has("-c") || (exists(input) && cli::same_file(input, usual + ending))) return true;
  if (flags.has("-f")) warnings.emplace_back("with no -c, the only check is against a serial run");
  return false;
}

void Setting::check_interrupt() const { cli::check_interrupt({.stop = stop}); }

}  // namespace yoke::chai
