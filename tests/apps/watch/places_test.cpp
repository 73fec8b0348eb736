#include "watch/output/places.hpp"

#include <gtest/gtest.h>

namespace yoke::watch {
namespace {

/// A stack whose addresses have these frames.
struct Symbols {
  explicit Symbols(const CallStack& frames)
      : places(texts, {stack}, [&](const std::string&, const std::vector<std::uint64_t>&) {
          return std::map<std::uint64_t, CallStack>{{0x1a, frames}};
        }) {}

  Texts texts;
  TextId stack = texts.id_of("1a /home/my program\n2b \n");
  Places places;
};

TEST(WatchPlaces, ALaunchIsPlacedAtItsCallerAndNotInItsStubs) {
  Symbols symbols({{"libcudart_static_4d8b33"},
                   {"cudaLaunchKernel<char>", "/opt/cuda/bin/../include/cuda_runtime.h", 216},
                   {"__device_stub__Z5scaleIfEvPT_(float*)", "/tmp/tmpxft.cudafe1.stub.c", 13},
                   {"void scale<float>(float*)", "/src/kernel.cu", 3},
                   {"cudaStep()", "/src/cuda/include/step.cuh", 9}});
  const CallStack frames = symbols.places.of(symbols.stack, symbols.texts.id_of("_Z5scaleIfEvPT_"));
  ASSERT_EQ(frames.size(), 2U);
  EXPECT_EQ(frames[0].location(), "step.cuh:9");
  EXPECT_EQ(frames[1].location(), "my program+0x2b");
}

TEST(WatchPlaces, AClockIsTheLibrarysOnlyIfThatIsCertain) {
  const auto in_library = [](const CallStack& frames) {
    const Symbols symbols(frames);
    return symbols.places.in_library(symbols.stack);
  };
  EXPECT_TRUE(in_library({{"libcudart_static_4d8b33"}, {"main", "main.cu", 4}}));
  EXPECT_TRUE(in_library({{"wait_for", "/usr/include/c++/12/condition_variable", 164}}));
  EXPECT_FALSE(in_library({{"std::chrono::_V2::steady_clock::now()"}, {"main", "main.cu", 4}}));
  EXPECT_FALSE(in_library({{"std::thread::_State_impl<main::{lambda()#1}>::_M_run()"}}));
  EXPECT_FALSE(in_library({}));
}

}  // namespace
}  // namespace yoke::watch
