// Inputs to binary cross-entropy that are no probabilities.

#include <cassert>
#include <cmath>

#include <cufault/suite.hpp>

#include "../support/floats.hpp"

namespace cufault::faults {
namespace {

constexpr unsigned samples = 8;

/// Every target is 1.
__global__ void binary_cross_entropy(const float* probabilities, float* losses) {
  const float probability = probabilities[threadIdx.x];
  assert(probability >= 0 && probability <= 1);
  losses[threadIdx.x] = -logf(probability);
}

__global__ void weigh(float* losses, float weight) { losses[threadIdx.x] *= weight; }

void verify_losses(Trial& trial, const std::vector<float>& losses,
                   const std::vector<float>& probabilities, double weight) {
  std::vector<double> reference(probabilities.size());
  std::ranges::transform(probabilities, reference.begin(),
                         [&](double p) { return -weight * std::log(p); });
  trial.verify("the losses match the CPU's", close_to(losses, reference));
}

}  // namespace

CUFAULT_CASE(logits_given_to_bce, {
    .name = "labels/logits_given_to_bce",
    .mistake = "Binary cross-entropy is given logits, and the copy of the loss gets the blame.",
    .remedy = "Apply a sigmoid first, or use the form of the loss that takes logits.",
    .expected = {.error = cudaErrorAssert,
                 .point = Point::call,
                 .sticky = true,
                 .step = "copy the loss",
                 .launched_at = "loss",
                 .assertion = DeviceAssert{.condition = "probability <= 1"}},
}) {
  std::vector<float> outputs = wave(samples, 3);
  if (!trial.faulty()) {
    std::ranges::transform(outputs, outputs.begin(),
                           [](float logit) { return 1 / (1 + std::exp(-logit)); });
  }
  const Buffer<float> inputs(outputs, trial.stream());
  Buffer<float> losses(samples);
  trial.launch("loss", [&] {
    binary_cross_entropy<<<1, samples, 0, trial.stream()>>>(inputs.data(), losses.data());
  });
  std::vector<float> host_losses;
  trial.call("copy the loss", [&] { host_losses = losses.to_host(trial.stream()); });
  verify_losses(trial, host_losses, outputs, 1);
}

CUFAULT_CASE(nan_given_to_bce, {
    .name = "labels/nan_given_to_bce",
    .mistake = "A score is divided by a count of zero, and the NaN reaches binary cross-entropy.",
    .remedy = "Guard the division that made the NaN: the assert is only where it was noticed.",
    // The fault races the next launch, so either that or the sync may report it.
    .expected = {.error = cudaErrorAssert,
                 .point = Point::sync,
                 .sticky = true,
                 .earliest = "weigh",
                 .launched_at = "loss",
                 .assertion = DeviceAssert{.condition = "probability <= 1",
                                           .thread = Index3{5, 0, 0}}},
}) {
  const std::vector<float> votes{1, 2, 3, 1, 2, 0, 1, 3};
  const std::vector<float> voters{2, 3, 4, 4, 2, 0, 5, 3};
  const float smoothing = trial.faulty() ? 0 : 1;
  std::vector<float> scores(samples);
  std::ranges::transform(votes, voters, scores.begin(), [&](float yes, float all) {
    return (yes + smoothing) / (all + (2 * smoothing));
  });
  const Buffer<float> inputs(scores, trial.stream());
  Buffer<float> losses(samples);
  trial.launch("loss", [&] {
    binary_cross_entropy<<<1, samples, 0, trial.stream()>>>(inputs.data(), losses.data());
  });
  trial.launch("weigh", [&] { weigh<<<1, samples, 0, trial.stream()>>>(losses.data(), 0.5F); });
  trial.sync();
  verify_losses(trial, losses.to_host(trial.stream()), scores, 0.5);
}

}  // namespace cufault::faults
