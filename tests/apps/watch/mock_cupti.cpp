#include "mock_cupti.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace {

using Kernel = CUpti_ActivityKernel9;

CUpti_CallbackId newest_call = 800;
bool tells_of_syncs;
bool busy;
CUpti_CallbackFunc callback;
CUpti_TimestampCallbackFunc timestamp;
CUpti_BuffersCallbackRequestFunc request_buffer;
CUpti_BuffersCallbackCompleteFunc complete_buffer;
std::atomic<std::uint32_t> call_count;

/// It is never destroyed, since the probe flushes at exit.
struct State {
  std::set<CUpti_CallbackId> enabled;
  std::mutex mutex;
  std::vector<Kernel> running;
  std::vector<std::string> ended;  ///< The bytes of their records.
};

State& state() {
  static auto* const kept = new State;
  return *kept;
}

template <class Activity>
void end_now(Activity record) {
  record.end = timestamp();
  if (record.start == 0) record.start = record.end - 1;
  state().ended.emplace_back(reinterpret_cast<const char*>(&record), sizeof record);
}

}  // namespace

void mock::be_busy() { busy = true; }
void mock::be_of_cuda_12() { newest_call = 781; }

std::uint32_t mock::call(CUpti_CallbackId id, const void* parameters, CUresult result) {
  CUpti_CallbackData data{};
  data.functionParams = parameters;
  data.functionReturnValue = &result;
  data.symbolName = "_Z5scaleB2v1IfEvPT_";
  data.correlationId = ++call_count;
  if (id == cuda_13_sync && tells_of_syncs) {
    const CUpti_SynchronizeData synced{};
    callback(nullptr, CUPTI_CB_DOMAIN_SYNCHRONIZE, CUPTI_CBID_SYNCHRONIZE_CONTEXT_SYNCHRONIZED,
             &synced);
  }
  if (!state().enabled.contains(id)) return data.correlationId;
  for (const CUpti_ApiCallbackSite site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    data.callbackSite = site;
    callback(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  }
  return data.correlationId;
}

void mock::begin_kernel(std::uint32_t call) {
  if (timestamp == nullptr) return;
  const std::scoped_lock lock(state().mutex);
  Kernel& kernel = state().running.emplace_back();
  kernel.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  kernel.correlationId = call;
  kernel.start = timestamp();
}

void mock::end_kernels() {
  const std::scoped_lock lock(state().mutex);
  for (const Kernel& kernel : std::exchange(state().running, {})) end_now(kernel);
}

void mock::end_copy(std::uint32_t call, CUpti_ActivityMemcpyKind route,
                    CUpti_ActivityMemoryKind host) {
  const std::scoped_lock lock(state().mutex);
  CUpti_ActivityMemcpy6 copy{};
  copy.kind = CUPTI_ACTIVITY_KIND_MEMCPY;
  copy.correlationId = call;
  copy.copyKind = route;
  copy.srcKind =
      route == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD ? host : CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  copy.dstKind =
      route == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH ? host : CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  end_now(copy);
}

void mock::end_memset(std::uint32_t call, CUpti_ActivityMemoryKind memory) {
  const std::scoped_lock lock(state().mutex);
  CUpti_ActivityMemset4 set{};
  set.kind = CUPTI_ACTIVITY_KIND_MEMSET;
  set.correlationId = call;
  set.memoryKind = memory;
  end_now(set);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc function, void*) {
  if (busy || callback != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  callback = function;
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&callback);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) {
  state().enabled.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize() {
  state().enabled.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(std::uint32_t on, CUpti_SubscriberHandle,
                              CUpti_CallbackDomain domain) {
  if (on == 0 && domain == CUPTI_CB_DOMAIN_DRIVER_API) state().enabled.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  if (id > newest_call) return CUPTI_ERROR_INVALID_PARAMETER;
  tells_of_syncs |= domain == CUPTI_CB_DOMAIN_SYNCHRONIZE;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) state().enabled.insert(id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackState(std::uint32_t* on, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                  CUpti_CallbackId id) {
  *on = !busy && state().enabled.contains(id) ? 1 : 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char** text) {
  *text = "a mock's error";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc function) {
  timestamp = function;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  request_buffer = request;
  complete_buffer = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityDisable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }

CUptiResult cuptiActivityFlushAll(std::uint32_t) {
  const std::scoped_lock lock(state().mutex);
  for (const std::string& record : std::exchange(state().ended, {})) {
    std::uint8_t* buffer = nullptr;
    std::size_t size = 0;
    std::size_t most = 0;
    request_buffer(&buffer, &size, &most);
    std::ranges::copy(record, buffer);
    complete_buffer(nullptr, 0, buffer, size, record.size());
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t, CUpti_Activity** record) {
  if (*record != nullptr) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(buffer);
  return CUPTI_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
