// Every exception that yoke throws derives from yoke::Error.
#pragma once

#include <stdexcept>

namespace yoke {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument or an input is wrong. No data changed.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// The workload, options, memory and devices do not go together. See Runtime::supports.
class Unsupported : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// The GPU failed. The message names the call that reported it.
class GpuError : public Error {
 public:
  using Error::Error;
};

/// The run was stopped through its stop token, or passed its timeout.
class Cancelled : public Error {
 public:
  using Error::Error;
};

/// An in-place run ended part-way, so its buffer holds neither the input nor the result; or a GPU
/// failed while it held the only copy of some rows of an Array.
/// The cause is in the message, and nested for std::rethrow_if_nested.
class BufferUndefined : public Error {
 public:
  using Error::Error;
};

}  // namespace yoke
