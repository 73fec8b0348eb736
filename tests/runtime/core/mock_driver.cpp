// A libcuda.so.1 that calls every address host memory (0), managed (1) or a GPU's (2).
#include <cstdint>

extern "C" {

int mock_memory_kind = 0;
int mock_waits = 0;

int cuPointerGetAttributes(unsigned count, const int* attributes, void** values, std::uintptr_t) {
  for (unsigned index = 0; index < count; ++index) {
    auto* const value = static_cast<unsigned*>(values[index]);
    if (attributes[index] == 2) *value = mock_memory_kind != 0 ? 2 : 0;
    if (attributes[index] == 8) *value = mock_memory_kind == 1 ? 1 : 0;
  }
  return 0;
}
int cuCtxPushCurrent_v2(void*) { return 0; }
int cuCtxPopCurrent_v2(void**) { return 0; }
int cuStreamSynchronize(void*) {
  ++mock_waits;
  return 0;
}
}
