// A last batch of one sample meets a batch norm that normalises by n - 1, and what each of the
// usual workarounds does about it. Every control fixes the kernel.

#include <algorithm>
#include <functional>

#include "../support/expectations.hpp"
#include "epoch.hpp"

namespace cufault::faults {
namespace {

/// The sync after the batch norm succeeds: its NaN is noticed one kernel later.
Expectation nan_in_the_loss_of(const std::string& batch) {
  return {.error = cudaErrorAssert,
          .point = Point::sync,
          .sticky = true,
          .step = "sync after loss of " + batch,
          .launched_at = "loss of " + batch,
          .check = FailedCheck{"0 <= input <= 1", /*position=*/0, "nan", /*count=*/channels}};
}

BatchNorm unless_fixed(const Trial& trial, BatchNorm kernel = BatchNorm::by_n_minus_1) {
  return trial.faulty() ? kernel : BatchNorm::guarded;
}

bool all_right(const EpochResult& epoch) {
  return std::ranges::all_of(epoch.is_right, std::identity{});
}

}  // namespace

CUFAULT_CASE(last_batch_of_one, {
    .name = "batches/last_batch_of_one",
    .mistake = "A batch norm normalises by n - 1, so the last of 1,041 samples in batches of 8 "
               "turns into NaN.",
    .remedy = "Normalise by n: the assert is in the loss, but the mistake is one kernel earlier.",
    .expected = nan_in_the_loss_of("batch 131"),
}) {
  trial.verify("the outputs match the CPU's", all_right(run_epoch(trial, {unless_fixed(trial)})));
}

CUFAULT_CASE(last_batch_dropped, {
    .name = "batches/last_batch_dropped",
    .mistake = "The last batch is dropped, which hides the assert and leaves all the other batches "
               "scaled wrongly.",
    .remedy = "Fix the kernel before turning to drop_last.",
    .expected = silent_damage(),
    .risk = Risk::quiet,
}) {
  const EpochResult epoch = run_epoch(trial, {unless_fixed(trial), Remainder::dropped});
  trial.verify("every loss is finite", epoch.losses_are_finite);
  trial.evidence("the outputs are still wrong", !all_right(epoch));
}

CUFAULT_CASE(last_batch_padded, {
    .name = "batches/last_batch_padded",
    .mistake = "The last batch is padded with zeros, which removes the NaN and normalises its "
               "sample against the padding.",
    .remedy = "Leave padding out of a batch's statistics.",
    .expected = silent_damage(),
    .risk = Risk::quiet,
}) {
  // Leaving the padding out of the statistics is the same as telling the kernel the real rows.
  const Remainder remainder = trial.faulty() ? Remainder::padded_with_zeros : Remainder::kept;
  // The original kernel shows that padding removes the NaN, and the fixed one what padding costs.
  const EpochResult as_it_was = run_epoch(trial, {unless_fixed(trial), remainder});
  trial.verify("every loss is finite", as_it_was.losses_are_finite);
  const EpochResult fixed = run_epoch(trial, {BatchNorm::guarded, remainder});
  trial.verify("the full batches are right",
               std::ranges::count(fixed.is_right, true) >= data_set_size - 1);
  trial.evidence("the last sample's outputs are wrong", !fixed.is_right.back());
}

CUFAULT_CASE(dividing_batch_size, {
    .name = "batches/dividing_batch_size",
    .mistake = "The batch size is changed to 3, which divides 1,041, and then the data set gains a "
               "sample.",
    .remedy = "Make the kernel right for every batch size, rather than choosing one that suits the "
              "data.",
    .expected = nan_in_the_loss_of("batch 348"),
}) {
  Training training{.batch_norm = unless_fixed(trial), .batch_size = 3};
  trial.verify("the first epoch's losses are finite", run_epoch(trial, training).losses_are_finite);
  ++training.samples;
  trial.verify("the outputs match the CPU's", all_right(run_epoch(trial, training)));
}

CUFAULT_CASE(running_variance_of_one_sample, {
    .name = "batches/running_variance_of_one_sample",
    .mistake = "The fixed batch norm survives a batch of one, but its unbiased running variance "
               "becomes NaN.",
    .remedy = "Leave the running statistics alone when a channel has only one value.",
    .expected = silent_damage(),
    .under = caught_by_shake({}, Finding::non_finite),
    .risk = Risk::quiet,
}) {
  const EpochResult epoch = run_epoch(trial, {unless_fixed(trial, BatchNorm::by_n)});
  trial.verify("the outputs match the CPU's", all_right(epoch));
  trial.evidence("the running variance, which inference will use, is NaN",
                 !epoch.running_variance_is_finite);
}

}  // namespace cufault::faults
