// Images whose rows are padded.

#include "../support/fill.cuh"

namespace cufault::faults {
namespace {

constexpr std::size_t width = 100;
constexpr std::size_t height = 8;
constexpr std::size_t row_bytes = width * sizeof(int);

/// One block a row.
__global__ void fill_image(int* pixels, std::size_t stride) {
  pixels[(blockIdx.x * stride) + threadIdx.x] = fill_value;
}

struct Image {
  std::unique_ptr<int, cudaError_t (*)(void*)> pixels;
  std::size_t pitch;  ///< In bytes.
};

Image uncleared_image(Trial& trial) {
  uncleared(trial, std::size_t{1} << 16U);  // Zeros in its place.
  int* pixels = nullptr;
  std::size_t pitch = 0;
  check(cudaMallocPitch(&pixels, &pitch, row_bytes, height), "cudaMallocPitch");
  return {{pixels, cudaFree}, pitch};
}

void fill_and_download(Trial& trial, const Image& image, std::size_t stride,
                       std::size_t host_pitch) {
  trial.launch(
      [&] { fill_image<<<height, width, 0, trial.stream()>>>(image.pixels.get(), stride); });
  std::vector<int> host(width * height);
  trial.call("cudaMemcpy2DAsync", [&] {
    return cudaMemcpy2DAsync(host.data(), host_pitch, image.pixels.get(), image.pitch, row_bytes,
                             height, cudaMemcpyDeviceToHost, trial.stream());
  });
  trial.sync();
  verify_filled(trial, host);
}

}  // namespace

CUFAULT_CASE(pitch_in_elements, {
    .name = "copies/pitch_in_elements",
    .mistake = "cudaMemcpy2D is given the host image's pitch in pixels.",
    .remedy = "Give both pitches and the width in bytes.",
    .expected = failed_call(cudaErrorInvalidPitchValue),
}) {
  const Image image = uncleared_image(trial);
  fill_and_download(trial, image, image.pitch / sizeof(int), trial.faulty() ? width : row_bytes);
}

CUFAULT_CASE(pitch_ignored, {
    .name = "copies/pitch_ignored",
    .mistake = "A kernel steps through an image from cudaMallocPitch by its width.",
    .remedy = "Step from row to row by the pitch.",
    .expected = seen_on_h100(wrong_result()),
    .under = caught_by_shake(),
    .risk = Risk::quiet,
}) {
  const Image image = uncleared_image(trial);
  fill_and_download(trial, image, trial.faulty() ? width : image.pitch / sizeof(int), row_bytes);
}

}  // namespace cufault::faults
