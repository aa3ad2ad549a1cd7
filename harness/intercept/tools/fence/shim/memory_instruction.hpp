#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include <cufault/fence/messages.hpp>

namespace cufault::shim {

/// A load, a store or an atomic.
struct MemoryInstruction {
  AccessKind kind = AccessKind::read;
  MemorySpace space = MemorySpace::global;
  std::optional<int> bytes{};
  unsigned predicate = 0;  ///< 7 is always true, and 8 more negates.
  /// The first of the two registers with the address.
  std::optional<unsigned> address_register{};
  bool overwrites_address = false;  ///< Whether its result goes to either of them.
  std::int64_t displacement = 0;
};

/// Decodes the two words of a SASS instruction, of Volta or later. NVIDIA does not document them:
/// these fields are as nvdisasm shows them for sm_75, sm_80, sm_90 and sm_120.
inline std::optional<MemoryInstruction> decode_memory_instruction(std::uint64_t low,
                                                                  std::uint64_t high) {
  using enum AccessKind;
  using enum MemorySpace;
  struct Opcode {
    unsigned code;
    AccessKind kind;
    MemorySpace space;
  };
  constexpr unsigned async_copy = 0x1AE;
  constexpr auto opcodes = std::to_array<Opcode>({
      {0x180, read, generic},
      {0x181, read, global},
      {0x183, read, local},
      {0x184, read, shared},
      {0x185, write, generic},
      {0x186, write, global},
      {0x187, write, local},
      {0x188, write, shared},
      {0x18A, atomic, generic},
      {0x18E, atomic, global},
      {0x1A3, atomic, global},
      {0x1A6, atomic, global},
      {0x1A8, atomic, global},
      {0x1A9, atomic, global},
      {async_copy, read, global},
  });
  const auto bits = [](std::uint64_t word, unsigned first, unsigned count) {
    return static_cast<unsigned>((word >> first) & ((1U << count) - 1));
  };
  const auto* const opcode = std::ranges::find(opcodes, bits(low, 0, 9), &Opcode::code);
  if (opcode == opcodes.end()) {
    return std::nullopt;
  }
  MemoryInstruction decoded{opcode->kind, opcode->space, std::nullopt, bits(low, 12, 4)};
  if (opcode->code == async_copy) {
    return decoded;
  }
  if (decoded.kind != atomic) {
    decoded.bytes = std::array{1, 1, 2, 2, 4, 8, 16, 16}.at(bits(high, 9, 3));
  }
  // On sm_120 an atomic has a flag in place of the displacement's sign.
  const unsigned width = decoded.kind == atomic ? 23 : 24;
  const std::int64_t field = bits(low, 40, width);
  decoded.displacement = field - (bits(low, 39 + width, 1) != 0 ? std::int64_t{1} << width : 0);

  constexpr unsigned zero_register = 255;
  const unsigned address = bits(low, 24, 8);
  const unsigned result = decoded.kind == write ? zero_register : bits(low, 16, 8);
  const unsigned result_end = result + (static_cast<unsigned>(decoded.bytes.value_or(8) + 3) / 4);
  // Turing can also add a 32-bit register to a uniform one.
  const bool adds_uniform =
      bits(high, 27, 1) != 0 && bits(high, 26, 1) == 0 && decoded.kind != atomic;
  if ((decoded.space == global || decoded.space == generic) && address != zero_register &&
      !adds_uniform) {
    decoded.address_register = address;
    decoded.overwrites_address = result <= address + 1 && address < result_end;
  }
  return decoded;
}

}  // namespace cufault::shim
