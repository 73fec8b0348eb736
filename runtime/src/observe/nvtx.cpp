#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "observe/one_run.hpp"
#include "yoke/trace.hpp"

namespace yoke {
namespace {

nvtxEventAttributes_t nvtx_event(const char* text, std::uint64_t payload = 0) {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = text;
  event.payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64;
  event.payload.ullValue = payload;
  return event;
}

/// Its ranges are the start-and-end kind: leases overlap, and a run may end on another thread.
class NvtxObserver final : public Observer {
 public:
  void on_begin(const Region& region) override {
    detail::begin_only_run(observing_, [&] {
      cpu_ = std::vector<OpenClaims>(region.cpu_lanes);
      gpu_ = std::vector<OpenClaims>(region.gpu_lanes);
      lease_label_ = region.emulated ? "emulated GPU lease" : "GPU lease";
      run_ = start(std::string(region.workload).c_str(), region.tasks);
    });
  }

  void on_sync(SyncPoint point) override {
    const std::string text(name(point));
    const nvtxEventAttributes_t event = nvtx_event(text.c_str());
    nvtxDomainMarkEx(domain_, &event);
  }

  void on_end(const Report& /*report*/) override {
    detail::end_only_run(observing_, [&] {
      // A run that fails leaves claims unfinished.
      for (const auto* side : {&cpu_, &gpu_}) {
        for (const OpenClaims& lane : *side) {
          for (const OpenClaim& claim : lane.claims) nvtxDomainRangeEnd(domain_, claim.range);
        }
      }
      nvtxDomainRangeEnd(domain_, run_);
    });
  }

  void on_claim(Lane lane, Range tasks) override {
    if (!profiled()) return;
    const nvtxRangeId_t range =
        start(lane.side == Side::cpu ? "CPU claim" : lease_label_, tasks.size());
    OpenClaims& open = of(lane);
    const std::scoped_lock lock(open.mutex);
    open.claims.push_back({tasks.begin, range});
  }

  void on_activity(const Activity& activity) override {
    if (!profiled() || activity.kind != Activity::Kind::work) return;
    OpenClaims& open = of(activity.lane);
    const std::scoped_lock lock(open.mutex);
    const auto claim = std::ranges::find(open.claims, activity.tasks.begin, &OpenClaim::first_task);
    if (claim == open.claims.end()) return;
    nvtxDomainRangeEnd(domain_, claim->range);
    open.claims.erase(claim);
  }

 private:
  struct OpenClaim {
    std::uint64_t first_task = 0;
    nvtxRangeId_t range = 0;
  };
  struct OpenClaims {
    std::mutex mutex;  ///< One thread may claim for a GPU while another completes its leases.
    std::vector<OpenClaim> claims;
  };

  /// With no profiler attached, NVTX makes no domain.
  [[nodiscard]] bool profiled() const { return domain_ != nullptr; }

  nvtxRangeId_t start(const char* text, std::uint64_t tasks) const {
    const nvtxEventAttributes_t event = nvtx_event(text, tasks);
    return nvtxDomainRangeStartEx(domain_, &event);
  }

  OpenClaims& of(Lane lane) { return (lane.side == Side::cpu ? cpu_ : gpu_).at(lane.index); }

  /// Never destroyed: every observer that asks for this name shares the one domain.
  nvtxDomainHandle_t domain_ = nvtxDomainCreateA("yoke");
  std::atomic<bool> observing_{false};
  nvtxRangeId_t run_ = 0;
  const char* lease_label_ = "";
  std::vector<OpenClaims> cpu_;
  std::vector<OpenClaims> gpu_;
};

}  // namespace

std::unique_ptr<Observer> nvtx_observer() { return std::make_unique<NvtxObserver>(); }

}  // namespace yoke
