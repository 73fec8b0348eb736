#include "mock_cupti.hpp"

#include <atomic>
#include <cstring>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

namespace {

using Kernel = CUpti_ActivityKernel9;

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
  std::vector<Kernel> kernels;
};

State& state() {
  static auto* const kept = new State;
  return *kept;
}

}  // namespace

void mock::be_busy() { busy = true; }

std::uint32_t mock::call(CUpti_CallbackId id, const void* parameters, CUresult result) {
  CUpti_CallbackData data{};
  data.functionParams = parameters;
  data.functionReturnValue = &result;
  data.symbolName = "_Z5scaleIfEvPT_";
  data.correlationId = ++call_count;
  if (!state().enabled.contains(id)) return data.correlationId;
  for (const CUpti_ApiCallbackSite site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    data.callbackSite = site;
    callback(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  }
  return data.correlationId;
}

void mock::end_kernel(std::uint32_t call, std::int64_t from_now) {
  if (timestamp == nullptr) return;
  const std::scoped_lock lock(state().mutex);
  Kernel& kernel = state().kernels.emplace_back();
  kernel.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  kernel.correlationId = call;
  kernel.start = timestamp() - 1000;
  kernel.end = kernel.start + 1000 + from_now;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc function, void*) {
  callback = function;
  return busy ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId id) {
  state().enabled.insert(id);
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

CUptiResult cuptiActivityFlushAll(std::uint32_t) {
  const std::scoped_lock lock(state().mutex);
  for (const Kernel& kernel : std::exchange(state().kernels, {})) {
    std::uint8_t* buffer = nullptr;
    std::size_t size = 0;
    std::size_t most = 0;
    request_buffer(&buffer, &size, &most);
    std::memcpy(buffer, &kernel, sizeof kernel);
    complete_buffer(nullptr, 0, buffer, size, sizeof kernel);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t, CUpti_Activity** record) {
  if (*record != nullptr) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(buffer);
  return CUPTI_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
