#pragma once

#include <vector>

#include <cufault/suite.hpp>

// An epoch of a small classifier: a hand-written batch norm, a sigmoid and binary cross-entropy.

namespace cufault::faults {

/// 130 batches of 8, and one sample more.
inline constexpr int data_set_size = 1041;
inline constexpr int channels = 4;

enum class BatchNorm {
  by_n_minus_1,  ///< Normalises by the unbiased variance, which for one sample is 0 / 0.
  by_n,     ///< Normalises correctly. Only its running variance, which is unbiased, is at risk.
  guarded,  ///< As by_n, and a batch of one leaves the running variance alone.
};

/// What happens to the samples that do not fill a batch.
enum class Remainder { kept, dropped, padded_with_zeros };

struct Training {
  BatchNorm batch_norm = BatchNorm::guarded;
  Remainder remainder = Remainder::kept;
  int samples = data_set_size;
  int batch_size = 8;
};

struct EpochResult {
  /// For each sample that was used: whether its outputs are those of a textbook batch norm over the
  /// real samples of its batch.
  std::vector<bool> is_right;
  bool losses_are_finite = false;
  bool running_variance_is_finite = false;
};

/// For N batches, the steps are "batches 1 to N-1", "normalise batch N" and "loss of batch N", each
/// followed by "sync after" and its name.
EpochResult run_epoch(Trial& trial, const Training& training);

}  // namespace cufault::faults
