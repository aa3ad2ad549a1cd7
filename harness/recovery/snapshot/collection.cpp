#include "snapshot/collection.hpp"

#include <stdexcept>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/output_file.hpp>

namespace cufault::recovery {

namespace fs = std::filesystem;

Collection::Collection(SnapshotOptions options, Snapshot known,
                       std::shared_ptr<DeviceWitness> witness,
                       std::vector<std::shared_ptr<detail::KeptArray>> arrays, Deadline deadline)
    : options_(std::move(options)),
      snapshot_(std::move(known)),
      witness_(std::move(witness)),
      arrays_(std::move(arrays)),
      deadline_(deadline) {}

const Snapshot& Collection::write_to(const fs::path& folder) {
  // It is written after each stage, because any call into a sick driver may never return.
  const OutputFile summary(folder / "snapshot.json");
  snapshot_.host = host_name();
  summary.write(to_json(snapshot_));

  add_machine();
  summary.write(to_json(snapshot_));

  for (const auto& array : arrays_) {
    try_part(array->name() + ".npy", [&] { add_array(*array, folder); });
  }
  snapshot_.complete = true;
  summary.write(to_json(snapshot_));
  return snapshot_;
}

void Collection::try_part(const std::string& part, const std::function<void()>& gather) {
  try {
    if (std::chrono::steady_clock::now() >= deadline_) {
      throw std::runtime_error("the deadline passed");
    }
    gather();
  } catch (const std::exception& error) {
    snapshot_.missing.push_back({part, error.what()});
  }
}

void Collection::add_machine() {
  try_part("driver_log", [&] { snapshot_.driver_log = read_driver_log(); });
  try_part("gpu", [&] {
    const std::optional<int> device = snapshot_.failure.device;
    // One that comes late has missed the Xids, but can still take the readings.
    const auto reader = witness_ ? witness_ : std::make_shared<DeviceWitness>(device.value_or(0));
    snapshot_.pci = reader->pci();
    snapshot_.readings = reader->readings();
  });
  // The call may return a fault before the driver has sent its Xid.
  const std::chrono::milliseconds patience(needs_new_process(snapshot_.failure.error_class) ? 50
                                                                                            : 1);
  try_part("xids", [&] { snapshot_.xids = witness().xids(patience); });
  try_part("kernel_log", [&] { snapshot_.kernel_log = witness().kernel_lines(); });
}

void Collection::add_array(detail::KeptArray& array, const fs::path& folder) {
  if (needs_new_process(snapshot_.failure.error_class)) {
    throw std::runtime_error("device memory cannot be read after this error");
  }
  require_room(array.file_bytes());
  std::string name = array.name() + ".npy";
  for (int twin = 2; fs::exists(folder / name); ++twin) {
    name = concat(array.name(), ".", twin, ".npy");
  }
  array.save(folder / name, deadline_);
  snapshot_.files.push_back({name, array.file_bytes()});
}

void Collection::require_room(std::uint64_t bytes) const {
  std::uint64_t room = options_.most_bytes;
  for (const Snapshot::File& file : snapshot_.files) {
    room -= file.bytes;
  }
  if (bytes > room) {
    throw std::runtime_error(concat("it has ", bytes, " bytes, and the size limit leaves ", room));
  }
}

DeviceWitness& Collection::witness() const {
  if (!witness_) {
    throw std::runtime_error("no stream of the device was watched");
  }
  return *witness_;
}

}  // namespace cufault::recovery
