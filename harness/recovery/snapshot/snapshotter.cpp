#include "snapshot/snapshotter.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <stdexcept>
#include <thread>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/system/descriptor.hpp>

#include "events/event_json.hpp"
#include "folders.hpp"
#include "limits.hpp"

namespace cufault::recovery {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// The rest of the deadline is for finishing the part in hand, and for writing the summary.
constexpr double share_for_gathering = 0.8;

/// Only its owner can read it: buffers hold users' data.
fs::path make_folder(const SnapshotOptions& options, ErrorClass error_class, Time time) {
  fs::create_directories(options.folder);
  // Workers share the folder, so this also keeps one that fails at every start from filling a disk.
  const std::string prefix = concat("snapshot-", name_of(error_class), "-");
  if (const auto count = count_entries(options.folder, prefix); count >= options.most_snapshots) {
    throw std::runtime_error(concat("'", options.folder.string(), "' already has ",
                                    count_of(count, "snapshot"), " of this class"));
  }
  std::string path = options.folder / concat(prefix, file_timestamp(time), "-XXXXXX");
  or_throw(mkdtemp(path.data()) == nullptr ? -1 : 0, "cannot make '" + path + "'");
  return path;
}

/// What the snapshot's thread and the error's share.
struct Job {
  Job(SnapshotOptions chosen, const Failure& failure, Collection parts)
      : options(std::move(chosen)),
        error_class(failure.error_class),
        time(failure.time),
        collection(std::move(parts)) {}

  SnapshotOptions options;
  ErrorClass error_class;
  Time time;
  Collection collection;
  std::atomic<bool> has_folder{false};
  fs::path folder{};
};

/// Returns the parts that are missing. All that can block is here, the file system too.
std::vector<std::string> collect(Job& job) {
  job.folder = make_folder(job.options, job.error_class, job.time);
  job.has_folder = true;
  std::vector<std::string> missing;
  std::ranges::transform(job.collection.write_to(job.folder).missing, std::back_inserter(missing),
                         &Snapshot::Gap::part);
  return missing;
}

/// Collects on a thread, which is left to itself if it overruns.
std::vector<std::string> collect_in_time(const std::shared_ptr<Job>& job) {
  std::packaged_task<std::vector<std::string>()> task([job] { return collect(*job); });
  auto missing = task.get_future();
  std::thread thread(std::move(task));
  if (missing.wait_for(job->options.deadline) == std::future_status::timeout) {
    thread.detach();
    throw std::runtime_error(concat("it did not finish in ", job->options.deadline.count(), " s"));
  }
  thread.join();
  return missing.get();
}

}  // namespace

Snapshotter::Snapshotter(SnapshotOptions options) : options_(std::move(options)) {
  require_span("snapshots.deadline", options_.deadline);
  if (!options_.folder.empty()) {
    options_.folder = writable_folder(options_.folder);
  }
}

void Snapshotter::prepare(int device) {
  std::unique_lock lock(mutex_);
  if (options_.folder.empty() || witnesses_.contains(device)) {
    return;
  }
  lock.unlock();  // NVML can take seconds to start, and an error must not wait for that.
  const auto witness = std::make_shared<DeviceWitness>(device);
  lock.lock();
  witnesses_.emplace(device, witness);
  lock.unlock();
}

std::optional<Event> Snapshotter::take(const Failure& failure, std::vector<Operation> operations,
                                       std::vector<std::shared_ptr<detail::KeptArray>> arrays) {
  const auto start = Clock::now();
  std::shared_ptr<DeviceWitness> witness;
  {
    const std::scoped_lock lock(mutex_);
    if (options_.folder.empty() || !taken_.insert(failure.error_class).second) {
      return std::nullopt;
    }
    if (const auto found = witnesses_.find(failure.device.value_or(-1));
        found != witnesses_.end()) {
      witness = found->second;
    }
  }
  const auto gathering = options_.deadline * share_for_gathering;
  const auto job = std::make_shared<Job>(
      options_, failure,
      Collection(options_, {.failure = failure, .operations = std::move(operations)}, witness,
                 std::move(arrays), start + std::chrono::ceil<Clock::duration>(gathering)));

  Event event{.kind = EventKind::snapshot};
  try {
    const std::vector<std::string> missing = collect_in_time(job);
    event.message = concat("snapshot in ", job->folder.string(),
                           missing.empty() ? "" : ", without " + first_few(missing));
  } catch (const std::exception& error) {
    event.kind = EventKind::snapshot_failed;
    event.message = concat("snapshot failed: ", error.what());
  }
  event.message = one_line(event.message);
  event.time = time_now();
  event.duration = Clock::now() - start;
  event.path = job->has_folder ? job->folder.string() : "";
  return event;
}

}  // namespace cufault::recovery
