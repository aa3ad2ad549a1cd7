#pragma once

#include <csignal>
#include <cstddef>
#include <list>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include <cufault/shake/messages.hpp>
#include <cufault/shim/log_writer.hpp>
#include <cufault/trace/shim/operation.hpp>

namespace cufault::shim::shaking {

/// Whether the operation uses pinned or managed memory, and returns before it has done so.
bool is_watchable(const Event& event, const tracing::Operation& operation);

/// Protects the pages of the host's memory that held operations will use, and catches the thread
/// that touches them. A process has one.
class HostWatch {
 public:
  explicit HostWatch(const ShimLogWriter& log) : log_(&log) {}

  /// For a watchable operation that is now held.
  void add(const Event& event, const tracing::Operation& operation);

  /// A touched page is left open, so call this often. Returns whether a thread keeps reading one
  /// address, and so is waiting for it to change.
  bool protect();

  /// Call before any held operation runs. `were_polled` excuses what the host has read so far.
  void open(bool were_polled);

  /// Call these around a held operation. The second logs what is proved, and ends its watch.
  void before_run(const tracing::Operation& operation);
  void after_run(const tracing::Operation& operation);

 private:
  struct Range {
    CUdeviceptr start = 0;
    CUdeviceptr end = 0;

    [[nodiscard]] bool holds(CUdeviceptr address) const {
      return start <= address && address < end;
    }
    [[nodiscard]] std::string bytes() const;
  };

  struct Touch {
    CUdeviceptr address = 0;
    Range window{};
    std::string bytes{};  ///< Of the window.
    int repeats = 0;
    bool is_settled = false;
    EarlyAccess report{};
  };

  struct Watch {
    const tracing::Operation* operation = nullptr;
    tracing::BufferPointer buffer{};
    Range range{};
    Range pages{};
    std::vector<Touch> touches{};
  };

  static void on_fault(int signal, siginfo_t* info, void* context);
  static void set_protection(Range pages, int protection);
  void install_handler();
  bool handle(CUdeviceptr address);
  void add_touch(Watch& watch, CUdeviceptr address);
  void log_once(const EarlyAccess& access);

  const ShimLogWriter* log_;
  std::mutex mutex_;
  std::list<Watch> watches_;
  bool is_open_ = false;
  std::set<std::pair<std::uint32_t, bool>> logged_;
  struct sigaction previous_{};
};

}  // namespace cufault::shim::shaking
