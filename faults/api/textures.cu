// Textures whose format, filter or coordinates do not go together.

#include <array>
#include <cstdint>

#include "../support/expectations.hpp"
#include "../support/values.hpp"

namespace cufault::faults {
namespace {

using Array = std::unique_ptr<cudaArray, cudaError_t (*)(cudaArray_t)>;

__global__ void sample(float* value, cudaTextureObject_t texture, float x) {
  *value = tex2D<float>(texture, x, 0.5F);
}

/// One row, of a dark texel and a bright one.
template <class Texel>
Array two_texels(Texel bright) {
  const std::array<Texel, 2> texels{0, bright};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel>();
  cudaArray_t array = nullptr;
  check(cudaMallocArray(&array, &format, texels.size(), 1), "cudaMallocArray");
  Array owner(array, cudaFreeArray);
  check(cudaMemcpy2DToArray(array, 0, 0, texels.data(), sizeof texels, sizeof texels, 1,
                            cudaMemcpyHostToDevice),
        "cudaMemcpy2DToArray");
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  return owner;
}

/// The bright texel, whose centre is at 1.5, should read as 1.
void sample_and_verify(Trial& trial, const Array& array, cudaTextureFilterMode filter,
                       cudaTextureReadMode read, float x = 1.5F) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array.get();
  cudaTextureDesc sampling{};
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
  sampling.filterMode = filter;
  sampling.readMode = read;
  cudaTextureObject_t texture = 0;
  trial.call("cudaCreateTextureObject",
             [&] { return cudaCreateTextureObject(&texture, &resource, &sampling, nullptr); });
  Buffer<float> value(std::vector<float>{0}, trial.stream());
  trial.launch([&] { sample<<<1, 1, 0, trial.stream()>>>(value.data(), texture, x); });
  sync_and_verify(trial, "the bright texel reads as 1", value, {1.0F});
}

}  // namespace

CUFAULT_CASE(texture_of_three_channels, {
    .name = "api/texture_of_three_channels",
    .mistake = "An RGB image is given an array of three channels, and there are only 1, 2 or 4.",
    .remedy = "Pad the image to RGBA.",
    .expected = seen_on_h100(failed_call(cudaErrorInvalidChannelDescriptor)),
}) {
  const cudaChannelFormatDesc format =
      cudaCreateChannelDesc(8, 8, 8, trial.faulty() ? 0 : 8, cudaChannelFormatKindUnsigned);
  cudaArray_t array = nullptr;
  trial.call("cudaMallocArray", [&] { return cudaMallocArray(&array, &format, 64, 64); });
  const Array owner(array, cudaFreeArray);
  trial.verify("there is an array", array != nullptr);
}

CUFAULT_CASE(linear_filter_on_integers, {
    .name = "api/linear_filter_on_integers",
    .mistake = "An 8-bit image is interpolated, but still read as integers.",
    .remedy = "Read it with cudaReadModeNormalizedFloat.",
    .expected = seen_on_h100(failed_call(cudaErrorInvalidFilterSetting)),
}) {
  sample_and_verify(trial, two_texels<std::uint8_t>(255), cudaFilterModeLinear,
                    trial.faulty() ? cudaReadModeElementType : cudaReadModeNormalizedFloat);
}

CUFAULT_CASE(normalised_read_of_floats, {
    .name = "api/normalised_read_of_floats",
    .mistake = "An image becomes fp32, and its texture keeps cudaReadModeNormalizedFloat.",
    .remedy = "Read it with cudaReadModeElementType: only integers of 8 and 16 bits can be "
              "normalised.",
    .expected = seen_on_h100(failed_call(cudaErrorInvalidNormSetting)),
}) {
  sample_and_verify(trial, two_texels(1.0F), cudaFilterModePoint,
                    trial.faulty() ? cudaReadModeNormalizedFloat : cudaReadModeElementType);
}

CUFAULT_CASE(half_texel_offset_forgotten, {
    .name = "api/half_texel_offset_forgotten",
    .mistake = "A filtered texture is sampled at a pixel's index, which lies halfway to its "
               "neighbour.",
    .remedy = "Add 0.5 to reach a texel's centre.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  sample_and_verify(trial, two_texels(1.0F), cudaFilterModeLinear, cudaReadModeElementType,
                    trial.faulty() ? 1.0F : 1.5F);
}

}  // namespace cufault::faults
