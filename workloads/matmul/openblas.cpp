#include <cblas.h>
#include <sys/resource.h>

#include <algorithm>
#include <condition_variable>
#include <fstream>
#include <limits>
#include <memory>
#include <mutex>
#include <string_view>

#include "matmul/cpu_product.hpp"
#include "simd.hpp"
#include "yoke/detail/shared_library.hpp"

namespace yoke::detail {
namespace {

class OpenBlas {
 public:
  /// On a CPU that is newer than itself it falls back to SSE3, which the blocked loop outruns.
  [[nodiscard]] bool knows_this_cpu() const {
    const std::string_view kernels = library_.function<char*()>("openblas_get_corename")();
    return kernels != "Prescott" || widest_simd == Simd::baseline;
  }

  /// A build without threads has no locks either, and mixes up the buffers of its callers.
  [[nodiscard]] bool is_thread_safe() const {
    return library_.function<int()>("openblas_get_parallel")() != 0;
  }

  void multiply(const Operands& operands) {
    const Caller caller(*this);
    if (operands.dtype == DType::f32) {
      call<float>(sgemm_, operands);
    } else {
      call<double>(dgemm_, operands);
    }
  }

 private:
  /// Every worker calls OpenBLAS, so it must not spread a call over threads of its own. Its only
  /// setting for that is process-wide, so the last caller to leave puts the program's value back.
  class Caller {
   public:
    explicit Caller(OpenBlas& blas) : blas_(blas) {
      std::unique_lock lock(blas.mutex_);
      blas.vacancy_.wait(lock, [&] { return blas.callers_ < blas.max_callers_; });
      if (blas.callers_++ == 0) blas.programs_threads_ = blas.get_threads_();
      blas.set_threads_(1);  // By each caller, since an OpenMP build keeps it for each thread.
    }
    Caller(const Caller&) = delete;
    Caller& operator=(const Caller&) = delete;
    ~Caller() {
      const std::scoped_lock lock(blas_.mutex_);
      if (--blas_.callers_ == 0) blas_.set_threads_(blas_.programs_threads_);
      blas_.vacancy_.notify_one();
    }

   private:
    OpenBlas& blas_;
  };

  template <class T, class Gemm>
  static void call(Gemm* gemm, const Operands& operands) {
    const auto m = static_cast<blasint>(operands.m);
    const auto n = static_cast<blasint>(operands.n);
    const auto k = static_cast<blasint>(operands.k);
    const BlasFactor a(operands.a_steps, operands.k);
    const BlasFactor b(operands.b_steps, operands.n);
    const auto op = [](BlasFactor factor) {
      return factor.is_transposed ? CblasTrans : CblasNoTrans;
    };
    gemm(CblasRowMajor, op(a), op(b), m, n, k, T{1}, static_cast<const T*>(operands.a),
         static_cast<blasint>(a.pitch), static_cast<const T*>(operands.b),
         static_cast<blasint>(b.pitch), T{0}, static_cast<T*>(operands.c), n);
  }

  SharedLibrary library_{"libopenblas.so.0", YOKE_OPENBLAS_FOLDER};
  decltype(cblas_sgemm)* sgemm_ = library_.function<decltype(cblas_sgemm)>("cblas_sgemm");
  decltype(cblas_dgemm)* dgemm_ = library_.function<decltype(cblas_dgemm)>("cblas_dgemm");
  int (*get_threads_)() = library_.function<int()>("openblas_get_num_threads");
  void (*set_threads_)(int) = library_.function<void(int)>("openblas_set_num_threads");

  /// OpenBLAS has a fixed table of work buffers, at least 50 and two for each of its own threads.
  /// With more callers than it can hold, it prints warnings and in the end exits.
  int max_callers_ = std::max(32, get_threads_());
  std::mutex mutex_;
  std::condition_variable vacancy_;
  int callers_ = 0;
  int programs_threads_ = 1;
};

/// OpenBLAS maps over 100 MiB for each caller and each core, and tries for ever if it is refused.
bool address_space_is_limited() {
  static const bool never_overcommits =
      std::ifstream("/proc/sys/vm/overcommit_memory").get() == '2';
  const auto is_limited = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  };
  return never_overcommits || is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
}

std::unique_ptr<OpenBlas> load_openblas() {
  try {
    return std::make_unique<OpenBlas>();
  } catch (const Error&) {
    return nullptr;
  }
}

OpenBlas* usable_openblas() {
  if (address_space_is_limited()) return nullptr;
  static const std::unique_ptr<OpenBlas> blas = load_openblas();
  static const bool usable = blas && blas->knows_this_cpu() && blas->is_thread_safe();
  return usable ? blas.get() : nullptr;
}

}  // namespace

void ready_openblas() { [[maybe_unused]] static OpenBlas* const once = usable_openblas(); }

bool openblas_product(const Operands& operands) {
  constexpr std::uint64_t largest = std::numeric_limits<blasint>::max();
  if (std::max({operands.m, operands.n, operands.k, operands.a_steps.row, operands.a_steps.column,
                operands.b_steps.row, operands.b_steps.column}) > largest) {
    return false;
  }
  OpenBlas* const blas = usable_openblas();
  if (blas != nullptr) blas->multiply(operands);
  return blas != nullptr;
}

}  // namespace yoke::detail
