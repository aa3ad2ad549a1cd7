#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include <cuda/std/array>
#include <cuda/std/limits>

#include <cufault/ops/view.hpp>

// A kernel reaches the speed of memory only by moving 16 bytes with each instruction.

namespace cufault::ops {

inline constexpr int pack_bytes = 16;

template <class T>
inline constexpr int full_width = pack_bytes / sizeof(T);

template <class T, int count>
using Array = cuda::std::array<T, count>;

inline constexpr float not_a_number = cuda::std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity = cuda::std::numeric_limits<float>::infinity();

/// The type that moves 2, 4, 8 or 16 bytes in one instruction.
template <int bytes>
using Bits = std::conditional_t<
    bytes == 16, uint4,
    std::conditional_t<bytes == 8, uint2,
                       std::conditional_t<bytes == 4, unsigned, unsigned short>>>;

/// All bits set, which is NaN in each of the three real types.
template <class Unit>
__device__ Unit poison() {
  Unit unit{};
  memset(&unit, 0xFF, sizeof unit);
  return unit;
}

/// `width` neighbours, which are loaded and stored as one. Their address is a multiple of their
/// size.
template <class T, int width = full_width<T>>
struct Pack {
  using Stored = Bits<sizeof(T) * width>;

  __device__ static Pack load(const T* first) { return {*reinterpret_cast<const Stored*>(first)}; }

  /// For data that will not be read again, and so should leave the cache first.
  __device__ static Pack load_last(const T* first) {
    return {__ldcs(reinterpret_cast<const Stored*>(first))};
  }

  __device__ static Pack of(const Array<float, width>& floats) {
    Array<T, width> values;
    for (int index = 0; index < width; ++index) {
      values[index] = T(floats[index]);
    }
    Pack pack{};
    memcpy(&pack.bits, static_cast<const void*>(&values), sizeof(Stored));
    return pack;
  }

  __device__ static Pack filled_with(float value) {
    Array<float, width> floats;
    for (float& each : floats) {
      each = value;
    }
    return of(floats);
  }

  [[nodiscard]] __device__ Array<T, width> values() const {
    Array<T, width> values;
    memcpy(static_cast<void*>(&values), &bits, sizeof(Stored));
    return values;
  }

  [[nodiscard]] __device__ Array<float, width> floats() const {
    const Array<T, width> stored = values();
    Array<float, width> floats;
    for (int index = 0; index < width; ++index) {
      floats[index] = static_cast<float>(stored[index]);
    }
    return floats;
  }

  __device__ void store_last(T* first) const { __stcs(reinterpret_cast<Stored*>(first), bits); }

  Stored bits;
};

inline std::uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

/// Calls `launch` with a T, and with a constant that is its full width if `offsets`, which is every
/// address and stride in bytes or-ed together, allows that, and else 1.
template <class Launch>
void with_packs(Type type, std::uintptr_t offsets, Launch launch) {
  with_real_type(type, [&](auto value) {
    if (offsets % pack_bytes == 0) {
      launch(value, std::integral_constant<int, full_width<decltype(value)>>());
    } else {
      launch(value, std::integral_constant<int, 1>());
    }
  });
}

/// A run of values at any address, cut into whole packs and the few values on each side of them.
template <class T>
struct AlignedRun {
  __device__ AlignedRun(const T* first, std::int64_t count) {
    const int to_boundary = -reinterpret_cast<std::uintptr_t>(first) % pack_bytes / sizeof(T);
    head = count < to_boundary ? static_cast<int>(count) : to_boundary;
    packs = static_cast<std::uint64_t>(count - head) / full_width<T>;
    tail = static_cast<std::uint64_t>(count - head) % full_width<T>;
  }

  /// The place of a pack's first value in the run. That of pack number `packs` is the tail's.
  [[nodiscard]] __device__ std::int64_t start_of(std::int64_t pack) const {
    return head + (pack * full_width<T>);
  }

  int head;
  int tail;
  std::int64_t packs;
};

}  // namespace cufault::ops
