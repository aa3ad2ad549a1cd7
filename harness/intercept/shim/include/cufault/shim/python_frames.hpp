#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <cufault/intercept/call_site.hpp>

namespace cufault::shim {

/// Where a thread is in its Python code. Empty if it runs none, or under an unknown interpreter.
///
/// PyTorch releases the interpreter's lock around CUDA calls, and taking it could deadlock. So this
/// reads CPython's frames directly: a thread's own frames cannot change while it is in the driver.
class PythonFrames {
 public:
  PythonFrames();

  [[nodiscard]] bool has_interpreter() const { return layout_ != nullptr; }

  /// Reads the calling thread's frames. It allocates nothing, so a signal handler may call it.
  void read();

  /// The same whenever the thread is at the same instructions.
  [[nodiscard]] std::uint64_t hash() const;

  /// Their names and lines. The thread must not have returned from them.
  [[nodiscard]] std::vector<Frame> resolve() const;

  struct Layout;

 private:
  struct Place {
    const std::byte* code;
    std::uintptr_t instruction;
  };

  const Layout* layout_;
  std::size_t count_ = 0;
  std::array<Place, 100> places_;
};

}  // namespace cufault::shim
