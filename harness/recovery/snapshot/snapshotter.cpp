#include "snapshot/snapshotter.hpp"

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <future>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include <nlohmann/json.hpp>

#include <cufault/base/text.hpp>
#include <cufault/system/descriptor.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/library.hpp>
#include <cufault/system/nvml.hpp>
#include <cufault/system/output_file.hpp>

#include "events/event_json.hpp"
#include "options.hpp"
#include "snapshot/xid_monitor.hpp"

namespace cufault::recovery {
namespace {

namespace fs = std::filesystem;

/// What libcuda has logged in this process: often the argument that it refused.
std::vector<std::string> read_driver_log() {
  auto* const dump = find_function<int(void*, char*, std::size_t*, unsigned)>("libcuda.so.1",
                                                                              "cuLogsDumpToMemory");
  constexpr std::size_t log_capacity = 25'600;
  std::string text(log_capacity, '\0');
  std::size_t size = text.size();
  if (dump == nullptr || dump(nullptr, text.data(), &size, 0) != 0) {
    throw std::runtime_error("the driver gives no log, which needs CUDA 12.9 or later");
  }
  return split(std::string_view(text).substr(0, size), '\n');
}

using Clock = std::chrono::steady_clock;

/// The rest of the deadline is for finishing the current part, and for writing the summary.
constexpr double share_for_gathering = 0.8;

/// Only its owner can read the folder, because buffers hold users' data.
fs::path make_folder(const SnapshotOptions& options, ErrorClass error_class, Time time) {
  fs::create_directories(options.folder);
  // Workers share the folder, so the limit also stops a crash loop from filling the disk.
  const std::string prefix = concat("snapshot-", name_of(error_class), "-");
  if (const auto count = count_entries(options.folder, prefix); count >= options.most_snapshots) {
    throw std::runtime_error(concat("'", options.folder.string(), "' already has ",
                                    count_of(count, "snapshot"), " of this class"));
  }
  std::string path = options.folder / concat(prefix, file_timestamp(time), "-XXXXXX");
  or_throw(mkdtemp(path.data()) == nullptr ? -1 : 0, "cannot make '" + path + "'");
  return path;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json gpu_json(const NvmlReadings& readings, const Json& pci) {
  return {{"pci", pci},
          {"celsius", or_null(readings.celsius)},
          {"used_bytes", or_null(readings.used_bytes)},
          {"total_bytes", or_null(readings.total_bytes)},
          {"busy_percent", or_null(readings.busy_percent)},
          {"memory_busy_percent", or_null(readings.memory_busy_percent)},
          {"corrected_ecc_errors", or_null(readings.corrected_ecc_errors)},
          {"uncorrected_ecc_errors", or_null(readings.uncorrected_ecc_errors)}};
}

/// Writes one snapshot. It owns all that it uses, since it may outlive the thread that waits for
/// it.
class SnapshotWriter {
 public:
  /// `monitor` is null if no stream of the device was watched.
  SnapshotWriter(SnapshotOptions options, Failure failure, std::shared_ptr<XidMonitor> monitor)
      : options_(std::move(options)), failure_(std::move(failure)), monitor_(std::move(monitor)) {}

  /// Does all that can block, and starts no part after the deadline. Returns the parts that failed,
  /// and throws only if snapshot.json cannot be written.
  std::vector<std::string> write(const std::vector<Operation>& operations,
                                 const KeptArrays& arrays) {
    folder_ = make_folder(options_, failure_.error_class, failure_.time);
    has_folder_ = true;
    summary_ = {{"format", "cufault-snapshot"},
                {"version", 1},
                {"complete", false},
                {"host", host_name()},
                {"pid", getpid()},
                {"cuda", json_of(failure_)},
                {"gpu", gpu_json({}, nullptr)},
                {"xids", nullptr},
                {"driver_log", nullptr},
                {"kernel_log", nullptr},
                {"files", Json::array()},
                {"missing", Json::array()},
                {"operations", json_of(operations)}};
    // The summary is saved after each stage, because a call into the driver may never return.
    const OutputFile file(folder_ / "snapshot.json");
    const auto save = [&] { file.write(json_text(summary_, 1) + '\n'); };
    save();
    add_machine();
    save();
    for (const auto& array : arrays) {
      try_part(array->name() + ".npy", [&] { add_array(*array); });
    }
    summary_["complete"] = true;
    save();
    return missing_;
  }

  /// Empty until the folder exists. Any thread may call this.
  [[nodiscard]] std::string folder() const { return has_folder_ ? folder_.string() : ""; }

 private:
  void try_part(const std::string& part, const std::function<void()>& gather) try {
    if (Clock::now() >= deadline_) {
      throw std::runtime_error("the deadline passed");
    }
    gather();
  } catch (const std::exception& error) {
    summary_["missing"].push_back({{"part", part}, {"reason", error.what()}});
    missing_.push_back(part);
  }

  void add_machine() {
    try_part("driver_log", [&] { summary_["driver_log"] = read_driver_log(); });
    try_part("gpu", [&] {
      // A monitor that is made only now has missed the Xids, but can still take the readings.
      const auto reader =
          monitor_ ? monitor_ : std::make_shared<XidMonitor>(failure_.device.value_or(0));
      summary_["gpu"]["pci"] = reader->pci();
      summary_["gpu"] = gpu_json(reader->readings(), reader->pci());
    });
    // The call may return a fault before the driver has sent its Xid.
    const std::chrono::milliseconds timeout(needs_new_process(failure_.error_class) ? 50 : 1);
    try_part("xids", [&] { summary_["xids"] = monitor().xids(timeout); });
    try_part("kernel_log", [&] { summary_["kernel_log"] = monitor().kernel_lines(); });
  }

  void add_array(detail::KeptArray& array) {
    if (needs_new_process(failure_.error_class)) {
      throw std::runtime_error("device memory cannot be read after this error");
    }
    const std::uint64_t bytes = array.file_bytes();
    if (bytes > bytes_left_) {
      throw std::runtime_error(
          concat("it has ", bytes, " bytes, and the size limit leaves ", bytes_left_));
    }
    std::string name = array.name() + ".npy";
    for (int number = 2; fs::exists(folder_ / name); ++number) {
      name = concat(array.name(), ".", number, ".npy");
    }
    array.save(folder_ / name, deadline_);
    bytes_left_ -= bytes;
    summary_["files"].push_back({{"name", name}, {"bytes", bytes}});
  }

  [[nodiscard]] XidMonitor& monitor() const {
    if (!monitor_) {
      throw std::runtime_error("no stream of the device was watched");
    }
    return *monitor_;
  }

  SnapshotOptions options_;
  Failure failure_;
  std::shared_ptr<XidMonitor> monitor_;
  Clock::time_point deadline_ =
      Clock::now() + std::chrono::ceil<Clock::duration>(options_.deadline * share_for_gathering);
  std::uint64_t bytes_left_ = options_.most_bytes;
  std::atomic<bool> has_folder_{false};
  fs::path folder_;
  Json summary_;  ///< docs/schemas/cufault-snapshot.schema.json describes it.
  std::vector<std::string> missing_;
};

/// Runs the task on a thread, which is detached if it overruns the deadline.
std::vector<std::string> run_with_deadline(std::packaged_task<std::vector<std::string>()> task,
                                           Seconds deadline) {
  auto result = task.get_future();
  std::thread thread(std::move(task));
  if (result.wait_for(deadline) == std::future_status::timeout) {
    thread.detach();
    throw std::runtime_error(concat("it did not finish in ", deadline.count(), " s"));
  }
  thread.join();
  return result.get();
}

}  // namespace

Snapshotter::Snapshotter(SnapshotOptions options) : options_(std::move(options)) {
  require_duration("snapshots.deadline", options_.deadline);
  if (!options_.folder.empty()) {
    options_.folder = writable_folder(options_.folder);
  }
}

void Snapshotter::prepare(int device) {
  std::unique_lock lock(mutex_);
  if (options_.folder.empty() || xid_monitors_.contains(device)) {
    return;
  }
  lock.unlock();  // NVML can take seconds to start, and an error must not wait for that.
  const auto xid_monitor = std::make_shared<XidMonitor>(device);
  lock.lock();
  xid_monitors_.emplace(device, xid_monitor);
  lock.unlock();
}

std::optional<Event> Snapshotter::take(const Failure& failure, std::vector<Operation> operations,
                                       KeptArrays arrays) {
  const auto start = Clock::now();
  std::shared_ptr<XidMonitor> xid_monitor;
  {
    const std::scoped_lock lock(mutex_);
    if (options_.folder.empty() || !taken_.insert(failure.error_class).second) {
      return std::nullopt;
    }
    if (const auto found = xid_monitors_.find(failure.device.value_or(-1));
        found != xid_monitors_.end()) {
      xid_monitor = found->second;
    }
  }
  const auto writer = std::make_shared<SnapshotWriter>(options_, failure, xid_monitor);
  std::packaged_task<std::vector<std::string>()> task(
      std::bind_front(&SnapshotWriter::write, writer, std::move(operations), std::move(arrays)));

  Event event{.kind = EventKind::snapshot};
  try {
    const std::vector<std::string> missing = run_with_deadline(std::move(task), options_.deadline);
    event.message = concat("snapshot in ", writer->folder(),
                           missing.empty() ? "" : ", without " + first_few(missing));
  } catch (const std::exception& error) {
    event.kind = EventKind::snapshot_failed;
    event.message = concat("snapshot failed: ", error.what());
  }
  event.message = one_line(event.message);
  event.time = time_now();
  event.duration = Clock::now() - start;
  event.path = writer->folder();
  return event;
}

}  // namespace cufault::recovery
