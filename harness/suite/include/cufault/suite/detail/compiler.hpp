#pragma once

// Tells the library which nvcc built the suite, which need not be the one that built the library.

namespace cufault::detail {

bool note_nvcc(int major, int minor, int build) noexcept;

#ifdef __NVCC__
inline const bool nvcc_is_noted =
    note_nvcc(__CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, __CUDACC_VER_BUILD__);
#endif

}  // namespace cufault::detail
