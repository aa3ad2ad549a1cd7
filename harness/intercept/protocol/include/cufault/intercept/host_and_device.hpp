#pragma once

// For a function that a tool shares with its kernels.
#ifdef __CUDACC__
#define CUFAULT_HOST_AND_DEVICE __host__ __device__
#else
#define CUFAULT_HOST_AND_DEVICE
#endif
