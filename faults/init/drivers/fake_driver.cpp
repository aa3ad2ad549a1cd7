// A libcuda.so.1 that only answers the runtime's first questions, and drives nothing. It reports
// CUFAULT_DRIVER_VERSION with the result CUFAULT_DRIVER_RESULT.

// NOLINTBEGIN(readability-identifier-naming): these are the driver's names.
extern "C" {

int cuInit(unsigned /*flags*/) { return CUFAULT_DRIVER_RESULT; }

int cuDriverGetVersion(int* version) {
  *version = CUFAULT_DRIVER_VERSION;
  return CUFAULT_DRIVER_RESULT;
}
}
// NOLINTEND(readability-identifier-naming)
