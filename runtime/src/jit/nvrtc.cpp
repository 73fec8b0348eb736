#include "jit/nvrtc.hpp"

#include <nvrtc.h>

#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "yoke/detail/shared_library.hpp"

namespace yoke::detail {
namespace {

/// NVRTC opens this by name, so it misses a toolkit that is off the loader's path unless the file
/// is loaded already. An NVRTC of another release has a file of its own, and needs none of this.
std::optional<SharedLibrary> preload_builtins() {
  try {
    return SharedLibrary(YOKE_NVRTC_BUILTINS_FILE, YOKE_NVRTC_FOLDER);
  } catch (const Error&) {
    return std::nullopt;
  }
}

struct Nvrtc {
  std::optional<SharedLibrary> builtins = preload_builtins();
  SharedLibrary library{YOKE_NVRTC_FILE, YOKE_NVRTC_FOLDER};

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define YOKE_IMPORT(name) decltype(::name)* name = library.function<decltype(::name)>(#name)
  YOKE_IMPORT(nvrtcAddNameExpression);
  YOKE_IMPORT(nvrtcCompileProgram);
  YOKE_IMPORT(nvrtcCreateProgram);
  YOKE_IMPORT(nvrtcDestroyProgram);
  YOKE_IMPORT(nvrtcGetCUBIN);
  YOKE_IMPORT(nvrtcGetCUBINSize);
  YOKE_IMPORT(nvrtcGetErrorString);
  YOKE_IMPORT(nvrtcGetLoweredName);
  YOKE_IMPORT(nvrtcGetNumSupportedArchs);
  YOKE_IMPORT(nvrtcGetPTX);
  YOKE_IMPORT(nvrtcGetPTXSize);
  YOKE_IMPORT(nvrtcGetProgramLog);
  YOKE_IMPORT(nvrtcGetProgramLogSize);
  YOKE_IMPORT(nvrtcGetSupportedArchs);
  YOKE_IMPORT(nvrtcVersion);
#undef YOKE_IMPORT
};

const Nvrtc& nvrtc() {
  try {
    static const Nvrtc loaded;
    return loaded;
  } catch (const Error& error) {
    throw GpuError(std::string("NVRTC is not available: ") + error.what());
  }
}

void check_nvrtc(nvrtcResult result, const std::string& call) {
  if (result == NVRTC_SUCCESS) return;
  throw GpuError(call + " failed: " + nvrtc().nvrtcGetErrorString(result));
}

/// The newest architecture that NVRTC knows and the GPU can run.
int architecture_for(int compute_capability) {
  int count = 0;
  check_nvrtc(nvrtc().nvrtcGetNumSupportedArchs(&count), "nvrtcGetNumSupportedArchs");
  std::vector<int> known(count);
  check_nvrtc(nvrtc().nvrtcGetSupportedArchs(known.data()), "nvrtcGetSupportedArchs");
  int best = 0;
  for (const int architecture : known) {
    if (architecture <= compute_capability && architecture > best) best = architecture;
  }
  if (best != 0) return best;
  throw GpuError("NVRTC cannot compile for compute capability " +
                 std::to_string(compute_capability));
}

class NvrtcProgram {
 public:
  explicit NvrtcProgram(const TranslationUnit& unit) : unit_(unit) {
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const JitHeader& header : unit.headers) {
      names.push_back(header.name.c_str());
      texts.push_back(header.text.c_str());
    }
    nvrtcProgram program = nullptr;
    check_nvrtc(
        nvrtc().nvrtcCreateProgram(&program, unit.text.c_str(), unit.file.c_str(),
                                   static_cast<int>(names.size()), texts.data(), names.data()),
        "nvrtcCreateProgram");
    program_.reset(program);
    if (unit.kernel.empty()) return;
    check_nvrtc(nvrtc().nvrtcAddNameExpression(program, unit.kernel.c_str()),
                "nvrtcAddNameExpression");
  }

  void compile(const std::string& target) {
    const std::string target_option = "--gpu-architecture=" + target;
    std::vector<const char*> options{target_option.c_str()};
    for (const std::string& option : unit_.options) options.push_back(option.c_str());
    const nvrtcResult result = nvrtc().nvrtcCompileProgram(
        program_.get(), static_cast<int>(options.size()), options.data());
    if (result == NVRTC_SUCCESS) return;
    if (result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE) {
      throw GpuError("NVRTC is not installed in full: " + log());
    }
    throw CompileError("the GPU body in " + unit_.file + " does not compile (" +
                       nvrtc().nvrtcGetErrorString(result) + "):\n" + log());
  }

  [[nodiscard]] std::string cubin() const {
    return fetch(nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN, "nvrtcGetCUBIN");
  }

  [[nodiscard]] std::string ptx() const {
    return fetch(nvrtc().nvrtcGetPTXSize, nvrtc().nvrtcGetPTX, "nvrtcGetPTX");
  }

  [[nodiscard]] std::string symbol() const {
    const char* name = nullptr;
    check_nvrtc(nvrtc().nvrtcGetLoweredName(program_.get(), unit_.kernel.c_str(), &name),
                "nvrtcGetLoweredName");
    return name;
  }

 private:
  struct Destroy {
    void operator()(nvrtcProgram program) const { destroy(&program); }
    decltype(::nvrtcDestroyProgram)* destroy;
  };

  [[nodiscard]] std::string log() const {
    std::string text =
        fetch(nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog, "nvrtcGetProgramLog");
    while (text.ends_with('\0') || text.ends_with('\n')) text.pop_back();
    return text;
  }

  [[nodiscard]] std::string fetch(nvrtcResult (*get_size)(nvrtcProgram, std::size_t*),
                                  nvrtcResult (*get)(nvrtcProgram, char*),
                                  const std::string& call) const {
    std::size_t size = 0;
    check_nvrtc(get_size(program_.get(), &size), call + "Size");
    std::string bytes(size, '\0');
    check_nvrtc(get(program_.get(), bytes.data()), call);
    return bytes;
  }

  const TranslationUnit& unit_;
  std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, Destroy> program_{
      nullptr, Destroy{nvrtc().nvrtcDestroyProgram}};
};

}  // namespace

std::string nvrtc_file() { return YOKE_NVRTC_FILE; }

std::string gpu_compiler_version() {
  int major = 0;
  int minor = 0;
  check_nvrtc(nvrtc().nvrtcVersion(&major, &minor), "nvrtcVersion");
  return std::to_string(major) + "." + std::to_string(minor);
}

std::string compile_to_ptx(const std::string& text, int compute_capability) {
  const TranslationUnit unit{"<text>", text, {}, {}, {"--fmad=false"}};
  NvrtcProgram program(unit);
  program.compile("compute_" + std::to_string(architecture_for(compute_capability)));
  std::string ptx = program.ptx();
  ptx.pop_back();  // Its terminator.
  return ptx;
}

KernelImage compile_with_nvrtc(const TranslationUnit& unit, int compute_capability) {
  const int architecture = architecture_for(compute_capability);
  // Machine code where possible: a driver refuses PTX from an NVRTC that is newer than itself.
  const bool native = architecture == compute_capability;
  NvrtcProgram program(unit);
  program.compile((native ? "sm_" : "compute_") + std::to_string(architecture));
  return {native ? program.cubin() : program.ptx(), program.symbol()};
}

}  // namespace yoke::detail
