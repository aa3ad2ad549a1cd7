#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include <cuda_runtime_api.h>

namespace cufault {

/// A failed CUDA call. It keeps the code, so that a handler need not parse the message.
class Error : public std::runtime_error {
 public:
  Error(cudaError_t code, std::string_view operation, const char* file, int line)
      : std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " +
                           std::string(operation) + ": " + cudaGetErrorName(code) + " (" +
                           cudaGetErrorString(code) + ")"),
        code_(code) {}

  [[nodiscard]] cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

/// Throws an Error that names the caller's line, unless `code` is cudaSuccess.
inline void check(cudaError_t code, std::string_view operation = "CUDA call",
                  const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (code != cudaSuccess) {
    throw Error(code, operation, file, line);
  }
}

}  // namespace cufault
