// A program of its own, because what a process has loaded depends on all that it ran before.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <fstream>
#include <iterator>
#include <string>

#include "workloads/matmul/matrices.hpp"

namespace yoke {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string mapped_files() {
  std::ifstream maps("/proc/self/maps");
  return {std::istreambuf_iterator(maps), {}};
}

void multiply_on_many_threads(DType dtype) {
  Runtime runtime({.threads = 48, .cpu_backend = CpuBackend::threads, .devices = Devices::none()});
  const test::Matrices matrices(dtype, {.m = 96, .n = 19, .k = 31, .task_size = 1});
  matmul(runtime, matrices.a, matrices.b, matrices.c, matrices.shape, {.policy = Policy::cpu});
  EXPECT_TRUE(matrices.c_is_the_product());
}

TEST(LazyLoading, OnlyAFloatProductLoadsOpenBlasAndItsThreadCountIsPutBack) {
  multiply_on_many_threads(DType::i32);
  EXPECT_THAT(mapped_files(), Not(HasSubstr("libopenblas")));

  multiply_on_many_threads(DType::f32);
  EXPECT_THAT(mapped_files(), Not(HasSubstr("libcublas")));
  EXPECT_THAT(mapped_files(), Not(HasSubstr("libnvrtc")));
  void* const blas = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_NOLOAD);
  ASSERT_NE(blas, nullptr);

  reinterpret_cast<void (*)(int)>(dlsym(blas, "openblas_set_num_threads"))(3);
  const auto threads = reinterpret_cast<int (*)()>(dlsym(blas, "openblas_get_num_threads"));
  const int before = threads();
  multiply_on_many_threads(DType::f64);
  EXPECT_EQ(threads(), before);
}

}  // namespace
}  // namespace yoke
