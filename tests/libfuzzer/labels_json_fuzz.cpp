#include "labels_invariants.hpp"

CUFAULT_FUZZ(labels_json) {
  cufault::fuzz::check_labels(bytes, {.classes = 2, .batch_size = 4});
  cufault::fuzz::check_labels(bytes, {.classes = 5, .ignore_index = -1, .column = "meta.kind"});
}
