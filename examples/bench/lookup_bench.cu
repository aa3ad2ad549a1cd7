// A kernel of your own with a check in it, and what that check costs.
//
//   cufault bench --suite ./lookup_bench --gate reporting --max-overhead 5

#include <cmath>
#include <vector>

#include <cufault/bench.hpp>
#include <cufault/checks.cuh>

namespace {

constexpr int colours = 256;
constexpr int pixels = 1 << 24;

template <cufault::Check policy>
__global__ void look_up(const float* palette, const int* codes, float* image,
                        cufault::Checker<policy> checks) {
  const unsigned pixel = (blockIdx.x * blockDim.x) + threadIdx.x;
  const int code = codes[pixel];
  image[pixel] = checks.index(code, colours, pixel, "code < colours") ? palette[code] : NAN;
}

void measure_look_up(cufault::Bench& bench) {
  std::vector<float> shades(colours);
  std::vector<int> chosen(pixels);
  std::vector<float> expected(pixels);
  for (int pixel = 0; pixel < pixels; ++pixel) {
    chosen[pixel] = pixel * 37 % colours;
    expected[pixel] = shades[chosen[pixel]] = static_cast<float>(chosen[pixel] + 1) / colours;
  }
  cudaStream_t stream = bench.stream();
  const cufault::Buffer<float> palette(shades, stream);
  const cufault::Buffer<int> codes(chosen, stream);
  cufault::Buffer<float> image(pixels);

  cufault::CheckLog log;
  const auto launch = [&](cufault::Checks checks) {
    cufault::with_checker(checks, [&](auto checker) {
      look_up<<<pixels / 256, 256, 0, stream>>>(palette.data(), codes.data(), image.data(),
                                                checker);
    });
  };

  bench.add("unchecked", [&] { launch(cufault::Checks::off()); });
  bench.add("asserting", [&] { launch(cufault::Checks::hard()); });
  bench.add("reporting", [&] { launch(cufault::Checks::soft(log)); });
  bench.measure({
      .bytes = codes.bytes() + image.bytes(),
      .reset = [&] { cufault::check(cudaMemsetAsync(image.data(), 0, image.bytes(), stream)); },
      .is_right = [&] { return image.to_host(stream) == expected && !log.failed(); },
  });
}

}  // namespace

CUFAULT_BENCHMARKS(look_up) {
  benchmarks.add({.name = "look_up/16M", .variants = {"unchecked", "asserting", "reporting"}},
                 measure_look_up);
}
