// This must not compile. The test reads the errors, one for each type, in this order.
#include "yoke/workload.hpp"

struct NoPlan {
  void cpu(const yoke::Claim& claim);
};

struct WrongCpu {
  yoke::Plan plan() const;
  void cpu(int first, int last);
};

struct WrongGpu {
  yoke::Plan plan() const;
  void cpu(const yoke::Claim& claim);
  void gpu(yoke::GpuContext& gpu);
};

struct WrongBeforeRun {
  yoke::Plan plan() const;
  void cpu(const yoke::Claim& claim) const;
  void before_run();
};

struct NoBody {
  yoke::Plan plan() const;
};

yoke::WorkloadRef refer(NoPlan& workload) { return workload; }
yoke::WorkloadRef refer(WrongCpu& workload) { return workload; }
yoke::WorkloadRef refer(WrongGpu& workload) { return workload; }
yoke::WorkloadRef refer(const WrongBeforeRun& workload) { return workload; }
yoke::WorkloadRef refer(NoBody& workload) { return workload; }
