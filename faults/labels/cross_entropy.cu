#include <cassert>
#include <cmath>

#include "../support/fill.cuh"
#include "../support/floats.hpp"
#include "cross_entropy.hpp"

namespace cufault::faults {
namespace {

constexpr unsigned rows_per_block = 32;

__global__ void cross_entropy(const float* logits, const int* labels, float* losses,
                              std::size_t rows, int classes, int ignore_index) {
  const std::size_t row = flat_index();
  if (row >= rows) {
    return;
  }
  const int label = labels[row];
  if (label == ignore_index) {
    losses[row] = 0;
    return;
  }
  assert(label >= 0 && label < classes);
  const float* const scores = logits + (row * classes);
  float sum = 0;
  for (int index = 0; index < classes; ++index) {
    sum += expf(scores[index]);  // The logits are small, so this cannot overflow.
  }
  losses[row] = logf(sum) - scores[label];
}

std::vector<double> reference_losses(const std::vector<float>& logits, const Batch& batch) {
  std::vector<double> losses;
  auto scores = logits.begin();
  for (const int label : batch.intended.empty() ? batch.labels : batch.intended) {
    double sum = 0;
    std::for_each_n(scores, batch.classes, [&](double score) { sum += std::exp(score); });
    losses.push_back(label == batch.ignore_index ? 0 : std::log(sum) - scores[label]);
    scores += batch.classes;
  }
  return losses;
}

}  // namespace

std::vector<int> cycling_labels(int rows, int classes, int first) {
  std::vector<int> labels(rows);
  std::ranges::generate(labels, [&, row = 0]() mutable { return first + (row++ % classes); });
  return labels;
}

void compute_loss(Trial& trial, const Batch& batch) {
  const std::size_t rows = batch.labels.size();
  const std::vector<float> host_logits = wave(rows * batch.classes, 2);
  const Buffer<float> logits(host_logits, trial.stream());
  const Buffer<int> labels(batch.labels, trial.stream());
  Buffer<float> losses(std::vector<float>(rows, NAN), trial.stream());
  trial.launch([&] {
    cross_entropy<<<blocks_for(rows, rows_per_block), rows_per_block, 0, trial.stream()>>>(
        logits.data(), labels.data(), losses.data(), rows, batch.classes, batch.ignore_index);
  });
  trial.sync();
  trial.verify("the losses match the CPU's",
               close_to(losses.to_host(trial.stream()), reference_losses(host_logits, batch)));
}

}  // namespace cufault::faults
