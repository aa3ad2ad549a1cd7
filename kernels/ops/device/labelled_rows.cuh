#pragma once

#include <cstdint>

#include <cufault/checks.cuh>

#include "integers.cuh"
#include "loss_total.cuh"
#include "pack.cuh"

namespace cufault::ops {

/// The input of cross-entropy.
template <class T>
struct LabelledRows {
  const T* logits = nullptr;
  IntegerReader labels;
  std::int64_t rows = 0;
  std::int64_t classes = 0;
  std::int64_t ignore_index = 0;

  /// A row past the end is ignored, so that its threads still reach every barrier.
  [[nodiscard]] __device__ std::int64_t label_of(std::int64_t row) const {
    return row < rows ? labels[row] : ignore_index;
  }

  template <Check policy>
  __device__ bool is_class(std::int64_t label, std::int64_t row, Checker<policy> checks) const {
    return checks.index(label, classes, row, "0 <= label < classes");
  }
};

/// What a thread keeps of the rows that it has done. It reports bad labels only at the end, since a
/// call inside the loop over rows would slow that loop even if it were never made.
template <class T, Check policy>
class RowLosses {
 public:
  __device__ RowLosses(const LabelledRows<T>& batch, const LossOutput& output,
                       Checker<policy> checks)
      : batch_(batch), output_(output), checks_(checks) {}

  /// Whether a row with this label has a loss to compute.
  __device__ bool admit(std::int64_t label) {
    const bool ignored = label == batch_.ignore_index;
    const bool usable = batch_.is_class(label, 0, checks_.reporting_if(false));
    good_ &= ignored || usable;
    return !ignored && usable;
  }

  /// `loss` is NaN for a row that was not admitted.
  __device__ void put(std::int64_t row, std::int64_t label, float loss) {
    if (label != batch_.ignore_index) {
      total_ = total_ + LossTotal{loss, 1};
    }
    if (output_.samples() != nullptr && row < batch_.rows) {
      output_.samples()[row] = label == batch_.ignore_index ? 0 : loss;
    }
  }

  /// Every thread calls this last. Its rows were `first`, and each `stride` after it.
  __device__ void finish(std::int64_t first, std::int64_t stride) const {
#pragma unroll 1
    for (std::int64_t row = first; !good_ && row < batch_.rows; row += stride) {
      const std::int64_t label = batch_.labels[row];
      batch_.is_class(label, row, checks_.reporting_if(label != batch_.ignore_index));
    }
    output_.finish(total_);
  }

 private:
  LabelledRows<T> batch_;
  LossOutput output_;
  Checker<policy> checks_;
  LossTotal total_{};
  bool good_ = true;
};

}  // namespace cufault::ops
