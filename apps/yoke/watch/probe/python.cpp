#include "watch/probe/python.hpp"

#include <array>
#include <utility>

#include "watch/probe/send.hpp"
#include "watch/probe/stack.hpp"

// The little that is used of Python's C API, which has not changed since 3.9. The symbols are weak,
// so one probe serves every version, and programs with no Python.
extern "C" {
struct PyObject;
struct PyMethodDef {
  const char* name;
  PyObject* (*function)(PyObject* self, PyObject* arguments);
  int flags;
  const char* doc;
};
[[gnu::weak]] int PySys_AddAuditHook(int (*hook)(const char*, PyObject*, void*), void* data);
[[gnu::weak]] PyObject* PyImport_ImportModule(const char* name);
[[gnu::weak]] PyObject* PyObject_GetAttrString(PyObject* object, const char* name);
[[gnu::weak]] int PyObject_SetAttrString(PyObject* object, const char* name, PyObject* value);
[[gnu::weak]] PyObject* PyObject_CallObject(PyObject* function, PyObject* arguments);
[[gnu::weak]] PyObject* PyCFunction_NewEx(PyMethodDef* method, PyObject* self, PyObject* module);
[[gnu::weak]] PyObject* PyUnicode_EncodeFSDefault(PyObject* text);
[[gnu::weak]] char* PyBytes_AsString(PyObject* bytes);
[[gnu::weak]] PyObject* PyEval_GetFrame();
[[gnu::weak]] PyObject* PyFrame_GetBack(PyObject* frame);
[[gnu::weak]] PyObject* PyFrame_GetCode(PyObject* frame);
[[gnu::weak]] int PyFrame_GetLineNumber(PyObject* frame);
[[gnu::weak]] void Py_IncRef(PyObject* object);
[[gnu::weak]] void Py_DecRef(PyObject* object);
[[gnu::weak]] void PyErr_Clear();
}

namespace yoke::watch {
namespace {

/// Owns a reference, or null.
class Reference {
 public:
  explicit Reference(PyObject* object) : object_(object) {}
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;
  ~Reference() { Py_DecRef(object_); }

  [[nodiscard]] PyObject* get() const { return object_; }
  void reset(PyObject* object) { Py_DecRef(std::exchange(object_, object)); }

 private:
  PyObject* object_;
};

/// A string attribute of a code object.
class CodeText {
 public:
  CodeText(PyObject* code, const char* name)
      : bytes_(PyUnicode_EncodeFSDefault(Reference(PyObject_GetAttrString(code, name)).get())) {
    if (bytes_.get() == nullptr) PyErr_Clear();
  }

  [[nodiscard]] std::string_view view() const {
    return bytes_.get() != nullptr ? PyBytes_AsString(bytes_.get()) : "?";
  }

 private:
  Reference bytes_;
};

thread_local StackText last_line;

/// Sends a mark, unless a library read the clock for its own ends. timeit does so for its caller.
void mark_python_reading(std::string_view clock) {
  constexpr int most_frames = 16;
  StackText stack;
  Reference frame(PyEval_GetFrame());
  Py_IncRef(frame.get());
  for (int depth = 0; frame.get() != nullptr && depth < most_frames; ++depth) {
    const Reference code(PyFrame_GetCode(frame.get()));
    const CodeText file(code.get(), "co_filename");
    const bool in_timeit = file.view() == "<timeit-src>";
    if (!in_timeit && !in_python_library(file.view())) {
      const CodeText function(code.get(), "co_name");
      const auto add_to = [&](StackText& text, std::string_view prefix) {
        text.add(prefix, PyFrame_GetLineNumber(frame.get()), 10,
                 {" ", function.view(), " ", file.view()});
      };
      if (stack.view().empty()) add_to(last_line = {}, "~");
      add_to(stack, "=");
    } else if (depth == 0 && !in_timeit && !file.view().ends_with("/timeit.py")) {
      return;
    }
    frame.reset(PyFrame_GetBack(frame.get()));
  }
  if (!stack.view().empty()) send({.kind = Kind::mark}, clock, stack.view());
}

constexpr std::string_view module_prefix = "time.";
constexpr std::array<std::string_view, 8> python_clocks{
    "time.time",      "time.time_ns",      "time.perf_counter",  "time.perf_counter_ns",
    "time.monotonic", "time.monotonic_ns", "time.clock_gettime", "time.clock_gettime_ns"};

/// The replacement is a built-in function of the module, as the original is. So it does not bind
/// as a method, and it can be pickled.
template <std::size_t index>
void replace_clock(PyObject* module, PyObject* module_name) {
  constexpr int takes_a_tuple = 1;  // METH_VARARGS
  static PyObject* original;
  static PyMethodDef method{python_clocks[index].data() + module_prefix.size(),
                            [](PyObject*, PyObject* arguments) {
                              mark_python_reading(python_clocks[index]);
                              return PyObject_CallObject(original, arguments);
                            },
                            takes_a_tuple, nullptr};
  original = PyObject_GetAttrString(module, method.name);
  if (original == nullptr) return PyErr_Clear();
  const Reference replacement(PyCFunction_NewEx(&method, module, module_name));
  if (replacement.get() != nullptr) PyObject_SetAttrString(module, method.name, replacement.get());
}

int on_audit_event(const char* event, PyObject* /*arguments*/, void* /*data*/) {
  static bool replaced;
  if (replaced || !std::string_view(event).starts_with("cpython.run_")) return 0;
  replaced = true;
  if (const Reference module(PyImport_ImportModule("time")); module.get() != nullptr) {
    const Reference name(PyObject_GetAttrString(module.get(), "__name__"));
    [&]<std::size_t... index>(std::index_sequence<index...>) {
      (replace_clock<index>(module.get(), name.get()), ...);
    }(std::make_index_sequence<python_clocks.size()>());
  }
  PyErr_Clear();
  return 0;
}

}  // namespace

bool is_python() {
  // A program that embeds Python has code of its own.
  return PyFrame_GetCode != nullptr &&
         (module_at(reinterpret_cast<const void*>(PyFrame_GetCode))->l_name[0] == '\0' ||
          std::string_view(program_invocation_short_name).starts_with("python"));
}

void hook_python() {
  static bool hooked;
  if (PyFrame_GetCode == nullptr || !watched() || std::exchange(hooked, true)) return;
  PySys_AddAuditHook(on_audit_event, nullptr);
}

std::string_view last_python_line() { return last_line.view(); }

}  // namespace yoke::watch
