#include "watch/probe/python_stack.hpp"

#include "watch/probe/python_api.hpp"

namespace yoke::watch {
namespace {

/// A string attribute of a frame's code.
class CodeText {
 public:
  CodeText(const Reference& frame, const char* name)
      : bytes_(PyUnicode_EncodeFSDefault(Reference(PyFrame_GetCode(frame.get()))[name].get())) {
    if (bytes_.get() == nullptr) PyErr_Clear();
  }

  [[nodiscard]] std::string_view view() const {
    return bytes_.get() != nullptr ? PyBytes_AsString(bytes_.get()) : "?";
  }

 private:
  Reference bytes_;
};

thread_local StackText last_line;

void add_python_frame(StackText& stack, std::string_view prefix, const Reference& frame) {
  stack.add(prefix, PyFrame_GetLineNumber(frame.get()), 10,
            {" ", CodeText(frame, "co_name").view(), " ", CodeText(frame, "co_filename").view()});
}

bool is_context_manager(const Reference& frame) {
  const Reference caller(PyFrame_GetBack(frame.get()));
  if (caller.get() == nullptr) return false;
  const CodeText method(caller, "co_name");
  return (method.view() == "__enter__" || method.view() == "__exit__") &&
         CodeText(caller, "co_filename").view().ends_with("/contextlib.py");
}

void add_own_frame(StackText& stack, const Reference& frame) {
  if (stack.view().empty()) add_python_frame(last_line = {}, "~", frame);
  add_python_frame(stack, is_context_manager(frame) ? "^" : "=", frame);
}

}  // namespace

StackText python_reader() {
  constexpr int most_frames = 16;
  constexpr std::string_view timed_statement = "<timeit-src>";
  StackText stack;
  const Reference innermost(PyEval_GetFrame());
  if (innermost.get() == nullptr) return stack;
  Reference frame(innermost.get());
  Py_IncRef(innermost.get());
  Py_IncRef(frame.get());
  for (int depth = 0; frame.get() != nullptr && depth < most_frames; ++depth) {
    const CodeText text(frame, "co_filename");
    const std::string_view file = text.view();
    if (file != timed_statement && !in_python_library(file)) {
      add_own_frame(stack, frame);
    } else if (depth == 0 && file != timed_statement && !file.ends_with("/timeit.py")) {
      return stack;
    }
    frame.reset(PyFrame_GetBack(frame.get()));
  }
  // Under `python -m timeit`, the statement is the whole program.
  if (stack.view().empty() && CodeText(innermost, "co_filename").view() == timed_statement) {
    add_own_frame(stack, innermost);
  }
  return stack;
}

std::string_view last_python_line() { return last_line.view(); }

}  // namespace yoke::watch
