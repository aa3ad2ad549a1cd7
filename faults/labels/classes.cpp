// Class labels that do not fit the classifier.

#include <algorithm>

#include "cross_entropy.hpp"

namespace cufault::faults {

CUFAULT_CASE(one_based, {
    .name = "labels/one_based",
    .mistake = "Labels run 1..10, but the model's classes are 0..9.",
    .remedy = "Subtract 1 when the data set is loaded.",
    .expected = bad_labels(/*label=*/10, /*row=*/9, /*count=*/2),
}) {
  compute_loss(trial, {.classes = 10, .labels = cycling_labels(20, 10, trial.faulty() ? 1 : 0)});
}

CUFAULT_CASE(stray_label, {
    .name = "labels/stray_label",
    .mistake = "One row in a thousand has the label 99, a placeholder for 'unknown'.",
    .remedy = "Check the labels' range when the data set is loaded, and fix or drop such rows.",
    // From an assert, the row must be worked out: 777 = 3 * 256 + 9. A soft check names it.
    .expected = {.error = cudaErrorAssert,
                 .point = Point::sync,
                 .sticky = true,
                 .assertion = DeviceAssert{.block = Index3{3, 0, 0}, .thread = Index3{9, 0, 0}},
                 .check = FailedCheck{.claim = "label < classes", .position = 777, .value = "99"}},
}) {
  std::vector<int> labels = cycling_labels(1000, 10);
  if (trial.faulty()) {
    labels[777] = 99;
  }
  compute_loss(trial, {.classes = 10, .labels = labels});
}

CUFAULT_CASE(head_narrower_than_data_set, {
    .name = "labels/head_narrower_than_data_set",
    .mistake = "A model with 10 outputs is fine-tuned on a data set with 12 classes.",
    .remedy = "Replace the last layer with one as wide as the data set has classes.",
    .expected = bad_labels(/*label=*/10, /*row=*/10, /*count=*/4),
}) {
  compute_loss(trial, {.classes = trial.faulty() ? 10 : 12, .labels = cycling_labels(24, 12)});
}

CUFAULT_CASE(wrong_ignore_index, {
    .name = "labels/wrong_ignore_index",
    .mistake = "Padding is labelled -1, but the loss ignores only -100.",
    .remedy = "Pass the padding's label as ignore_index.",
    .expected = bad_labels(/*label=*/-1, /*row=*/5, /*count=*/3),
}) {
  constexpr int padding = -1;
  compute_loss(trial, {.labels = {3, 1, 4, 1, 5, padding, padding, padding},
                       .ignore_index = trial.faulty() ? default_ignore_index : padding});
}

CUFAULT_CASE(mask_pixels_as_classes, {
    .name = "labels/mask_pixels_as_classes",
    .mistake = "A black and white mask's pixel values, 0 and 255, are used as two classes.",
    .remedy = "Map each pixel value to a class index when the mask is loaded.",
    .expected = bad_labels(/*label=*/255, /*row=*/2, /*count=*/3),
}) {
  const int foreground = trial.faulty() ? 255 : 1;
  compute_loss(trial, {.classes = 2, .labels = {0, 0, foreground, foreground, 0, foreground}});
}

CUFAULT_CASE(negative_class, {
    .name = "labels/negative_class",
    .mistake = "A data set made for an SVM labels its two classes -1 and +1.",
    .remedy = "Map the classes to 0 and 1.",
    .expected = bad_labels(/*label=*/-1, /*row=*/1, /*count=*/2),
}) {
  const int no = trial.faulty() ? -1 : 0;
  compute_loss(trial, {.classes = 2, .labels = {1, no, 1, 1, no}});
}

CUFAULT_CASE(subset_not_renumbered, {
    .name = "labels/subset_not_renumbered",
    .mistake = "Only the digits 0, 3 and 8 are kept, for a model of three outputs, but keep their "
               "numbers.",
    .remedy = "Renumber the classes that remain from 0.",
    .expected = bad_labels(/*label=*/3, /*row=*/1, /*count=*/3),
}) {
  const std::vector<int> kept{0, 3, 8};
  std::vector<int> labels{0, 3, 8, 0, 8};
  if (!trial.faulty()) {
    for (int& label : labels) {
      label = static_cast<int>(std::ranges::find(kept, label) - kept.begin());
    }
  }
  compute_loss(trial, {.classes = static_cast<int>(kept.size()), .labels = labels});
}

}  // namespace cufault::faults
