#include "labels_invariants.hpp"

CUFAULT_FUZZ(labels_png) { cufault::fuzz::check_labels(bytes, {.classes = 3}); }
