// Marks runs for the gem5 simulator, with its pseudo-instructions. x86-64 and arm64 only.
#pragma once

#include <cstdint>

#include "yoke/hooks.hpp"

namespace yoke {

/// Issues one instruction for each hook. On real hardware they raise SIGILL. gem5 takes only work
/// ids below 16, so those of runs start again at 0. One given by hand is passed as it is.
class M5ops final : public Hooks {
 public:
  enum class Probe : std::uint8_t {
    first,  ///< Try a harmless instruction, under a SIGILL handler that is then removed.
    skip,   ///< For a program that catches the instructions itself.
  };

  /// Throws Unsupported if the probe finds no simulator, or on another architecture.
  explicit M5ops(HookPoints points = {}, Probe probe = Probe::first);

  void work_begin(std::uint64_t work_id, std::uint64_t thread_id) override;
  void work_end(std::uint64_t work_id, std::uint64_t thread_id) override;
  void reset() override;
  void dump() override;
  void dump_reset() override;

 private:
  void work_begin_for(std::uint64_t run) override;
  void work_end_for(std::uint64_t run) override;
};

}  // namespace yoke
