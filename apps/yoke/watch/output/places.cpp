#include "watch/output/places.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <set>
#include <sstream>
#include <utility>

namespace yoke::watch {
namespace {

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

/// Gives "space::name" for "void space::name[abi:tag]<int>(int)".
std::string qualified_name(std::string function) {
  for (const std::string_view noise : {"(anonymous namespace)::", "<unnamed>::"}) {
    for (std::size_t at = 0; (at = function.find(noise)) != std::string::npos;) {
      function.erase(at, noise.size());
    }
  }
  function.resize(std::min(function.size(), function.find_first_of("(<[")));
  return function.substr(function.rfind(' ') + 1);
}

/// Judges by the name alone, for code that has no line information.
bool in_cuda_runtime(const Frame& frame) {
  const std::string name = qualified_name(frame.function);
  return frame.line == 0 &&
         (name.starts_with("libcudart_static") || name.starts_with("__cuda") ||
          (name.size() > 4 && name.starts_with("cuda") && name[4] >= 'A' && name[4] <= 'Z'));
}

bool in_standard_library(const Frame& frame) {
  return frame.line != 0 ? has(frame.file, "/include/c++/")
                         : qualified_name(frame.function).starts_with("std::");
}

bool is_compilers(const Frame& frame) {
  // nvcc names its own headers by way of its bin folder.
  const bool in_toolkit =
      frame.line != 0 && (has(frame.file, "/bin/../") || frame.file.starts_with("/usr/include/") ||
                          frame.file.starts_with("/usr/local/cuda"));
  return in_toolkit || in_cuda_runtime(frame) || in_standard_library(frame) ||
         has(frame.function, "__device_stub") || frame.file.ends_with(".cudafe1.stub.c") ||
         frame.function.starts_with("m5_");
}

/// The frames as the probe wrote them. Those of machine code have a module and an address.
CallStack parse_stack(const std::string& text) {
  CallStack frames;
  std::istringstream lines(text);
  std::string module;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    Frame& frame = frames.emplace_back();
    frame.after = line.starts_with('~');
    frame.context_manager = line.starts_with('^');
    frame.python = frame.after || frame.context_manager || line.starts_with('=');
    if (frame.python) {
      words.ignore() >> frame.line >> frame.function;
      std::getline(words.ignore(), frame.file);
    } else {
      std::getline((words >> std::hex >> frame.address).ignore(), frame.file);
      if (frame.file.empty()) frame.file = module;
      module = frame.file;
    }
  }
  return frames;
}

}  // namespace

std::string Frame::location() const {
  if (file.empty()) return "an unknown place";
  const std::string name = std::filesystem::path(file).filename();
  if (line == 0) return fmt::format("{}+{:#x}", name, address);
  return fmt::format("{}{}:{}", after ? "after " : "", name, line);
}

std::string Frame::identifier() const {
  const std::string name = qualified_name(function);
  return name.substr(name.rfind(':') + 1);
}

Places::Places(const Texts& texts, const std::vector<TextId>& stacks, const LookUp& look_up)
    : texts_(texts) {
  std::map<std::string, std::set<std::uint64_t>> addresses;
  for (const TextId stack : stacks) {
    for (const Frame& frame : stacks_[stack] = parse_stack(texts[stack])) {
      if (frame.address != 0) addresses[frame.file].insert(frame.address);
    }
  }
  std::map<std::string, std::map<std::uint64_t, CallStack>> modules;
  for (const auto& [module, its] : addresses) {
    modules[module] = look_up(module, {its.begin(), its.end()});
  }
  for (auto& [id, frames] : stacks_) {
    for (const Frame& raw : std::exchange(frames, {})) {
      const CallStack& found = modules[raw.file][raw.address];
      if (found.empty()) frames.push_back(raw);
      for (const Frame& frame : found) {
        frames.push_back(frame.line != 0 ? frame : Frame{frame.function, raw.file, 0, raw.address});
      }
    }
  }
}

CallStack Places::of(TextId stack, TextId kernel) const {
  const CallStack& all = stacks_.at(stack);
  // The host has a function of each kernel's name, which `<<<>>>` calls.
  const std::string stub = Frame{demangled(texts_[kernel])}.identifier();
  CallStack own;
  for (const Frame& frame : all) {
    const bool is_stub = own.empty() && !stub.empty() && frame.identifier() == stub;
    if (!is_stub && !is_compilers(frame) && frame.function != "_start") own.push_back(frame);
  }
  // Code with no lines that Python calls, such as the launcher that Triton generates, is a
  // library's.
  if (!own.empty() && own.back().python) {
    std::erase_if(own, [](const Frame& frame) { return frame.line == 0; });
  }
  if (own.empty()) own.push_back(all.empty() ? Frame{} : all.front());
  return own;
}

Frame Places::caller_of(const Event& event) const {
  const bool is_kernel = event.kind == Kind::work_sent && event.work == WorkKind::kernel;
  return of(event.stack, is_kernel ? event.name : 0)[0];
}

bool Places::in_library(TextId stack) const {
  const CallStack& all = stacks_.at(stack);
  // Skip a statically linked std::chrono: the code that called it is what read the clock.
  const auto reader = std::ranges::find_if(
      all, [](const Frame& frame) { return !frame.function.starts_with("std::chrono::"); });
  // With no lines, the program's own code may have been inlined into a template of the library.
  return reader != all.end() &&
         (in_cuda_runtime(*reader) || reader->function.starts_with("__sanitizer::") ||
          (reader->line != 0 && in_standard_library(*reader)));
}

std::string Places::describe(const Event& work) const {
  if (work.work == WorkKind::graph) return "a graph";
  if (work.work == WorkKind::chain) return "a chain";
  if (work.work == WorkKind::cpu_side) return "the CPU's side of " + text(work.name);
  if (work.work == WorkKind::gpu_side) return "the GPU's side of " + text(work.name);
  if (work.work == WorkKind::kernel) {
    return work.name == 0 ? "a kernel" : "the kernel " + qualified_name(demangled(text(work.name)));
  }
  std::string words = work.work == WorkKind::copy ? "a copy" : "a memset";
  if (work.amount != 0) words += fmt::format(" of {} bytes", work.amount);
  if (work.route == CopyKind::to_gpu) words += " to the GPU";
  if (work.route == CopyKind::from_gpu) words += " from the GPU";
  return words;
}

}  // namespace yoke::watch
