// An NVML that says what a test tells it to. SCRIPTED_XIDS lists the events, of which "lost" fails
// the subscription; if it is not set, events are refused.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>
#include <thread>

namespace {

// NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets a variable.
const char* scripted_xids() { return std::getenv("SCRIPTED_XIDS"); }

struct Event {
  void* device;
  unsigned long long type;
  unsigned long long data;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): NVML's own interface.
extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlInitWithFlags(unsigned /*flags*/) { return 0; }
int nvmlShutdown() { return 0; }

int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  return std::snprintf(version, size, "580.1.2") > 0 ? 0 : 1;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 2;
  return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* pci, void** device) {
  static int only = 0;
  *device = &only;
  return std::string(pci) == "0000:3B:00.0" ? 0 : 6;
}

int nvmlDeviceGetMigMode(void* /*device*/, unsigned* /*current*/, unsigned* /*pending*/) {
  return 3;  // Not supported.
}

int nvmlDeviceGetEccMode(void* /*device*/, unsigned* current, unsigned* pending) {
  *current = 1;
  *pending = 0;
  return 0;
}

int nvmlEventSetCreate(std::istringstream** events) {
  *events = new std::istringstream(scripted_xids() == nullptr ? "" : scripted_xids());
  return 0;
}

int nvmlEventSetFree(std::istringstream* events) {
  delete events;
  return 0;
}

int nvmlDeviceRegisterEvents(void* /*device*/, unsigned long long types, void* /*events*/) {
  return scripted_xids() != nullptr && types == 8 ? 0 : 3;
}

int nvmlEventSetWait_v2(std::istringstream* events, Event* event, unsigned milliseconds) {
  std::string next;
  if (!(*events >> next)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    return 10;
  }
  if (next == "lost") {
    return 15;
  }
  *event = {nullptr, 8, std::stoull(next)};
  return 0;
}
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)
