#pragma once

#include <type_traits>

#include "pack.cuh"

namespace cufault::ops {

template <class T>
__device__ void add_atomically(T* target, T value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800 && CUDART_VERSION < 12020
  if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    // These toolkits have no such atomicAdd. The loop repeats only after another thread's success.
    auto* const bits = reinterpret_cast<unsigned short*>(target);
    for (unsigned short old = *bits, assumed = ~old; old != assumed;) {
      assumed = old;
      const float sum = __uint_as_float(unsigned{old} << 16U) + static_cast<float>(value);
      old = atomicCAS(bits, assumed, __nv_bfloat16_raw(T(sum)).x);
    }
  } else
#endif
  {
    atomicAdd(target, value);
  }
}

/// Adds each of a pack's values atomically: from Hopper on, with one instruction for all.
template <class T, int width>
__device__ void add_atomically(T* target, Pack<T, width> pack) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
  if constexpr (width == full_width<T>) {
    const uint4 bits = pack.bits;
    const std::size_t address = __cvta_generic_to_global(target);
    if constexpr (std::is_same_v<T, float>) {
      asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(address),
                   "f"(__uint_as_float(bits.x)), "f"(__uint_as_float(bits.y)),
                   "f"(__uint_as_float(bits.z)), "f"(__uint_as_float(bits.w))
                   : "memory");
    } else if constexpr (std::is_same_v<T, __half>) {
      asm volatile("red.global.add.noftz.v4.f16x2 [%0], {%1, %2, %3, %4};" ::"l"(address),
                   "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w)
                   : "memory");
    } else {
      asm volatile("red.global.add.noftz.v4.bf16x2 [%0], {%1, %2, %3, %4};" ::"l"(address),
                   "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w)
                   : "memory");
    }
  } else
#endif
  {
    for (const T value : pack.values()) {
      add_atomically(target++, value);
    }
  }
}

}  // namespace cufault::ops
