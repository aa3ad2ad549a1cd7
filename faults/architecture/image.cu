#include "images.hpp"

namespace cufault::faults {
namespace {

template <Image Build>
__global__ void store(int* target, int value) {
  *target = value;
}

}  // namespace

template <Image Build>
void launch(int* target, int value, cudaStream_t stream) {
  store<Build><<<1, 1, 0, stream>>>(target, value);
}

template void launch<Image::CUFAULT_IMAGE>(int*, int, cudaStream_t);

}  // namespace cufault::faults
