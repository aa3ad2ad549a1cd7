// Batches that are smaller than a kernel expects.

#include <cufault/ops.hpp>

#include "../support/expectations.hpp"
#include "../support/floats.hpp"
#include "../support/values.hpp"

namespace cufault::faults {
namespace {

constexpr int batch_size = 8;

__global__ void add_mean(float* total, const float* losses, int rows) {
  float sum = 0;
  for (int row = 0; row < rows; ++row) {
    sum += losses[row];
  }
  *total += sum / static_cast<float>(rows);
}

/// Sums the means of the batches, which pass through one staging buffer. `rows_to_read` decides
/// the row count that the kernel is given, if it is launched at all.
void verify_total(Trial& trial, const std::vector<std::vector<float>>& batches, float wanted,
                  const std::function<std::optional<int>(int rows)>& rows_to_read) {
  Buffer<float> staging(batch_size);
  Buffer<float> total(std::vector<float>{0}, trial.stream());
  trial.launch([&] {
    for (const std::vector<float>& batch : batches) {
      check(cudaMemcpyAsync(staging.data(), batch.data(), batch.size() * sizeof(float),
                            cudaMemcpyHostToDevice, trial.stream()),
            "cudaMemcpyAsync");
      if (const std::optional<int> rows = rows_to_read(static_cast<int>(batch.size()))) {
        add_mean<<<1, 1, 0, trial.stream()>>>(total.data(), staging.data(), *rows);
      }
    }
  });
  sync_and_verify(trial, "the total is the sum of the means", total, {wanted});
}

}  // namespace

CUFAULT_CASE(kernel_assumes_full_batch, {
    .name = "batches/kernel_assumes_full_batch",
    .mistake = "A kernel always reads 8 rows, so a last batch of 2 is filled out by the batch "
               "before it.",
    .remedy = "Pass each batch's real number of rows.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  verify_total(trial, {std::vector<float>(batch_size, 1), {3, 3}}, 1 + 3,
               [&](int rows) { return trial.faulty() ? batch_size : rows; });
}

CUFAULT_CASE(mean_of_empty_batch, {
    .name = "batches/mean_of_empty_batch",
    .mistake = "A filter empties one batch, and its mean loss of 0 / 0 turns the epoch's total "
               "into NaN.",
    .remedy = "Skip a batch that has no samples.",
    .expected = wrong_result(),
    .under = caught_by_shake({}, Finding::non_finite),
    .risk = Risk::quiet,
}) {
  verify_total(trial, {{1, 1}, {}, {3, 3}}, 1 + 3, [&](int rows) {
    return trial.faulty() || rows > 0 ? std::optional(rows) : std::nullopt;
  });
}

CUFAULT_CASE(one_value_for_each_channel, {
    .name = "batches/one_value_for_each_channel",
    .mistake = "A batch of one reaches a batch norm after global pooling, which leaves one value "
               "for each channel.",
    .remedy = "Normalise before the pooling, where one image still has many values for each "
              "channel.",
    .expected = {.point = Point::launch, .exception = "has one value for each channel"},
}) {
  constexpr std::int64_t channels = 4;
  const std::int64_t side = trial.faulty() ? 1 : 7;
  const ops::HostTensor image = wave({1, channels, side, side}, 3);
  const ops::Tensor input(ops::Type::fp32, image, trial.stream());
  ops::Tensor output = unwritten(trial, image.shape);
  ops::Context context(trial.stream());
  trial.launch([&] { ops::batch_norm(context, trial.checks(), input, output); });
  const ops::HostTensor weight = list_of(std::vector<double>(channels, 1));
  sync_and_verify(trial, output,
                  ops::reference::batch_norm(image, weight, wave({channels}, 0)).output);
}

}  // namespace cufault::faults
