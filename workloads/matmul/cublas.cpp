#include "matmul/cublas.hpp"

#include <cublas_v2.h>

#include <string>

#include "yoke/detail/shared_library.hpp"

namespace yoke::detail {
namespace {

struct CublasLibrary {
  SharedLibrary library{YOKE_CUBLAS_FILE, YOKE_CUBLAS_FOLDER};

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define YOKE_IMPORT(name) decltype(::name)* name = library.function<decltype(::name)>(#name)
  YOKE_IMPORT(cublasCreate_v2);
  YOKE_IMPORT(cublasDestroy_v2);
  YOKE_IMPORT(cublasGemmEx_64);
  YOKE_IMPORT(cublasGetStatusString);
  YOKE_IMPORT(cublasSetMathMode);
  YOKE_IMPORT(cublasSetStream_v2);
#undef YOKE_IMPORT
};

const CublasLibrary& cublas() {
  try {
    static const CublasLibrary loaded;
    return loaded;
  } catch (const Error& error) {
    throw GpuError(std::string("cuBLAS is not available: ") + error.what());
  }
}

void check_cublas(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw GpuError(std::string(call) + " failed: " + cublas().cublasGetStatusString(status));
}

// cuBLAS is column-major, so it sees each matrix transposed, and is asked for C' = B' A'.
template <class Sum>
cublasStatus_t row_major_gemm(cublasHandle_t handle, const Operands& operands, cudaDataType type,
                              cublasComputeType_t compute) {
  const auto m = static_cast<std::int64_t>(operands.m);
  const auto n = static_cast<std::int64_t>(operands.n);
  const auto k = static_cast<std::int64_t>(operands.k);
  const Sum one = 1;
  const Sum zero = 0;
  const BlasFactor a(operands.a_steps, operands.k);
  const BlasFactor b(operands.b_steps, operands.n);
  const auto op = [](BlasFactor factor) {
    return factor.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  };
  return cublas().cublasGemmEx_64(handle, op(b), op(a), n, m, k, &one, operands.b, type,
                                  static_cast<std::int64_t>(b.pitch), operands.a, type,
                                  static_cast<std::int64_t>(a.pitch), &zero, operands.c, type, n,
                                  compute, CUBLAS_GEMM_DEFAULT);
}

}  // namespace

Cublas::Cublas() {
  cublasHandle_t handle = nullptr;
  check_cublas(cublas().cublasCreate_v2(&handle), "cublasCreate");
  handle_.reset(handle, cublas().cublasDestroy_v2);
}

void Cublas::multiply(const Operands& operands, Stream stream) {
  cublasHandle_t handle = handle_.get();
  check_cublas(cublas().cublasSetStream_v2(handle, stream), "cublasSetStream");
  // The default keeps every bit of an f32, so there is no TF32. But it may round partial sums to
  // halves.
  const cublasMath_t math = operands.dtype == DType::u16
                                ? CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
                                : CUBLAS_DEFAULT_MATH;
  check_cublas(cublas().cublasSetMathMode(handle, math), "cublasSetMathMode");
  const cudaDataType narrow = operands.dtype == DType::f32 ? CUDA_R_32F : CUDA_R_16F;
  check_cublas(operands.dtype == DType::f64
                   ? row_major_gemm<double>(handle, operands, CUDA_R_64F, CUBLAS_COMPUTE_64F)
                   : row_major_gemm<float>(handle, operands, narrow, CUBLAS_COMPUTE_32F),
               "cublasGemmEx");
}

}  // namespace yoke::detail
