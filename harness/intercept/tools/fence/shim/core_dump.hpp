#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/index3.hpp>

#include "memory_instruction.hpp"

namespace cufault::shim {

struct DumpedThread {
  Index3 index{};
  /// What its registers give as the instruction's address. They may have changed since.
  std::optional<std::uint64_t> address{};
  bool has_moved_on = true;  ///< Whether this or a later instruction may have changed them.
};

/// What a GPU core dump says of the fault. A warp does not wait for its stores, so it may have
/// ended by then: the block and the threads are then unknown.
struct DumpedFault {
  bool is_assert = false;
  bool is_misaligned = false;
  bool is_trap = false;
  std::uint64_t instruction = 0;
  std::string kernel{};      ///< Its symbol.
  std::string_view image{};  ///< The module with the instruction, within the dump.
  std::optional<MemoryInstruction> access{};
  std::optional<Index3> block{};
  std::vector<DumpedThread> threads{};  ///< Those of the warp that ran the instruction.
};

/// Reads the ELF file that cuda-gdb's cudacoredump.h describes. Nothing if it is damaged, or names
/// no instruction.
std::optional<DumpedFault> read_core_dump(std::string_view dump);

}  // namespace cufault::shim
