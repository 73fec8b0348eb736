#include "nvtx_profiler.hpp"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

namespace yoke::test {

std::vector<std::string>& nvtx_calls() {
  static std::vector<std::string> calls;
  return calls;
}

namespace {

nvtxDomainHandle_t create_domain(const char* name) {
  nvtx_calls().push_back(std::string("domain ") + name);
  return reinterpret_cast<nvtxDomainHandle_t>(&nvtx_calls());
}

nvtxRangeId_t start_range(nvtxDomainHandle_t /*domain*/, const nvtxEventAttributes_t* event) {
  nvtx_calls().push_back(std::string("start ") + event->message.ascii + ' ' +
                         std::to_string(event->payload.ullValue));
  return nvtx_calls().size() - 1;
}

void end_range(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t range) {
  nvtx_calls().push_back("end" + nvtx_calls().at(range).substr(5));
}

void mark(nvtxDomainHandle_t /*domain*/, const nvtxEventAttributes_t* event) {
  nvtx_calls().push_back(std::string("mark ") + event->message.ascii);
}

}  // namespace
}  // namespace yoke::test

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size) == 0) return 0;
  const auto serve = [&](int call, auto* function) {
    *table[call] = reinterpret_cast<NvtxFunctionPointer>(function);
  };
  serve(NVTX_CBID_CORE2_DomainCreateA, yoke::test::create_domain);
  serve(NVTX_CBID_CORE2_DomainRangeStartEx, yoke::test::start_range);
  serve(NVTX_CBID_CORE2_DomainRangeEnd, yoke::test::end_range);
  serve(NVTX_CBID_CORE2_DomainMarkEx, yoke::test::mark);
  return 1;
}
