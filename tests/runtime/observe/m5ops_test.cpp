#include "yoke/m5ops.hpp"

#include <gmock/gmock.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "runtime/observe/script.hpp"
#include "support/rig.hpp"
#include "yoke/error.hpp"
#include "yoke/histogram.hpp"

namespace yoke::test {
namespace {

using testing::ElementsAre;

/// The four bytes of the instruction as a little-endian word, and the two argument registers.
using M5Call = std::array<std::uint64_t, 3>;

std::uint64_t word_at(std::uint64_t address) {
  std::uint32_t word = 0;
  std::memcpy(&word, reinterpret_cast<const void*>(address), 4);  // NOLINT(*-no-int-to-ptr)
  return word;
}

#if defined(__x86_64__)

M5Call m5(std::uint64_t opcode, std::uint64_t first = 0, std::uint64_t second = 0) {
  return {0x040F | (opcode << 16), first, second};
}

M5Call step_over(mcontext_t& cpu) {
  const auto reg = [&](int index) { return static_cast<std::uint64_t>(cpu.gregs[index]); };
  const M5Call call{word_at(reg(REG_RIP)), reg(REG_RDI), reg(REG_RSI)};
  cpu.gregs[REG_RIP] += 4;
  return call;
}

#else

M5Call m5(std::uint64_t opcode, std::uint64_t first = 0, std::uint64_t second = 0) {
  return {0xFF000110 | (opcode << 16), first, second};
}

M5Call step_over(mcontext_t& cpu) {
  const M5Call call{word_at(cpu.pc), cpu.regs[0], cpu.regs[1]};
  cpu.pc += 4;
  return call;
}

#endif

/// Stands where the simulator would: notes each illegal instruction, and goes on after it.
class M5opsTrapped : public testing::Test {
 protected:
  void SetUp() override {
    count = 0;
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int, siginfo_t*, void* context) {
      if (count == trapped.size()) std::abort();
      trapped[count++] = step_over(static_cast<ucontext_t*>(context)->uc_mcontext);
    };
    ASSERT_EQ(sigaction(SIGILL, &action, &previous_), 0);
  }
  void TearDown() override { sigaction(SIGILL, &previous_, nullptr); }

  static std::vector<M5Call> calls() { return {trapped.begin(), trapped.begin() + count.load()}; }

 private:
  static inline std::array<M5Call, 64> trapped{};
  static inline std::atomic<std::size_t> count{0};
  struct sigaction previous_{};
};

TEST_F(M5opsTrapped, EachHookIsItsInstruction) {
  M5ops ops({}, M5ops::Probe::skip);
  ops.work_begin(0x1122334455667788, 9);
  ops.work_end(3, 0x8877665544332211);
  ops.reset();
  ops.dump();
  ops.dump_reset();
  EXPECT_THAT(calls(), ElementsAre(m5(0x5A, 0x1122334455667788, 9), m5(0x5B, 3, 0x8877665544332211),
                                   m5(0x40), m5(0x41), m5(0x42)));
}

TEST_F(M5opsTrapped, ARunResetsBeginsEndsAndDumps) {
  M5ops ops({}, M5ops::Probe::skip);
  Runtime runtime(options_for(Rig::emulated));
  const std::vector<std::uint8_t> samples(1 << 18, 1);
  for (int i = 0; i < 2; ++i) {
    histogram(runtime, samples, {}, {.policy = Policy::dynamic, .observers = {&ops}});
  }
  EXPECT_THAT(calls(), ElementsAre(m5(0x40), m5(0x5A, 0), m5(0x5B, 0), m5(0x41),  //
                                   m5(0x40), m5(0x5A, 1), m5(0x5B, 1), m5(0x41)));
}

TEST_F(M5opsTrapped, TheSeventeenthRunHasAWorkIdThatGem5Takes) {
  M5ops ops({.reset_at_begin = false, .dump_at = {}}, M5ops::Probe::skip);
  for (int run = 0; run < 17; ++run) ScriptedRun(ops).play_all();
  const std::vector<M5Call> made = calls();
  EXPECT_THAT(std::vector(made.begin() + 30, made.end()),
              ElementsAre(m5(0x5A, 15), m5(0x5B, 15), m5(0x5A, 0), m5(0x5B, 0)));
}

TEST_F(M5opsTrapped, AnEarlyDumpComesBeforeTheWorkEnds) {
  M5ops ops({.reset_at_begin = false, .dump_at = {SyncPoint::after_launch}}, M5ops::Probe::skip);
  ScriptedRun(ops).play_all();
  EXPECT_THAT(calls(), ElementsAre(m5(0x5A), m5(0x41), m5(0x5B)));
}

TEST_F(M5opsTrapped, ARunThatFailsEndsItsWorkWithNoDump) {
  M5ops ops({}, M5ops::Probe::skip);
  ScriptedRun(ops).fail();
  EXPECT_THAT(calls(), ElementsAre(m5(0x40), m5(0x5A), m5(0x5B)));
}

TEST_F(M5opsTrapped, TheProbeRefusesRealHardwareAndPutsTheHandlerBack) {
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT([] { const M5ops ops; },
                testing::ThrowsMessage<Unsupported>(testing::HasSubstr("gem5")));
  }
  M5ops({}, M5ops::Probe::skip).dump();
  EXPECT_THAT(calls(), ElementsAre(m5(0x41)));
}

}  // namespace
}  // namespace yoke::test
