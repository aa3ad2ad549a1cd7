#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <span>
#include <string_view>
#include <thread>

#include <cufault/intercept/shim_plan.hpp>
#include <cufault/shim/python_frames.hpp>
#include <cufault/shim/stack.hpp>
#include <cufault/system/host.hpp>

namespace cufault::shim {

// The linker defines these around the shim's own code.
[[gnu::visibility("hidden")]] extern const char own_code_start __asm__("__ehdr_start");
[[gnu::visibility("hidden")]] extern const char own_code_end __asm__("_etext");

namespace {

bool is_in_shim(std::uintptr_t address) {
  return reinterpret_cast<std::uintptr_t>(&own_code_start) <= address &&
         address < reinterpret_cast<std::uintptr_t>(&own_code_end);
}

/// Takes a stack in three steps, so that walk() can run in a signal handler.
class StackWalk {
 public:
  StackWalk() { addresses_.reserve(frames_left_); }

  /// Reads the calling thread's frames, and allocates nothing.
  void walk() {
    _Unwind_Backtrace(take_frame, this);
    python_.read();
  }

  [[nodiscard]] Stack result() const { return {addresses_, python_.resolve()}; }

 private:
  static _Unwind_Reason_Code take_frame(_Unwind_Context* context, void* state) {
    StackWalk& self = *static_cast<StackWalk*>(state);
    int is_interrupted = 0;
    std::uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
    address -= is_interrupted != 0 ? 0 : 1;  // A return address may belong to the next line.
    add_frame(self.addresses_, address);
    return is_in_shim(address) || --self.frames_left_ > 0 ? _URC_NO_REASON : _URC_END_OF_STACK;
  }

  std::size_t frames_left_ = 256;
  std::vector<std::uintptr_t> addresses_;
  PythonFrames python_;
};

std::atomic<StackWalk*> requested_walk{nullptr};
std::atomic<StackWalk*> finished_walk{nullptr};

void walk_and_stop(int /*signal*/) {
  if (StackWalk* const walk = requested_walk.exchange(nullptr)) {
    walk->walk();
    finished_walk = walk;
  }
  // To return would cut short a sleep or a wait, and the program would run on as it never would.
  pause();
}

struct ModuleSearch {
  std::span<const std::uintptr_t> addresses;
  std::span<Frame> frames;
};

// Not dladdr(), which searches the module's symbols too: PyTorch has tens of thousands.
int place_addresses_in(dl_phdr_info* module, std::size_t /*size*/, void* state) {
  const std::string_view name = module->dlpi_name;
  if (name.ends_with(shim_file::driver) || name.starts_with("linux-vdso")) {
    return 0;
  }
  const auto holds = [&](std::uintptr_t address) {
    return std::ranges::any_of(
        std::span(module->dlpi_phdr, module->dlpi_phnum), [&](const ElfW(Phdr) & segment) {
          return segment.p_type == PT_LOAD &&
                 address - module->dlpi_addr - segment.p_vaddr < segment.p_memsz;
        });
  };
  const auto& [addresses, frames] = *static_cast<ModuleSearch*>(state);
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    if (holds(addresses[index])) {
      std::error_code no_folder;
      frames[index] = {
          .module = name.empty() ? own_program() : std::filesystem::absolute(name, no_folder),
          .offset = addresses[index] - module->dlpi_addr};
    }
  }
  return 0;
}

}  // namespace

void add_frame(std::vector<std::uintptr_t>& addresses, std::uintptr_t address) {
  if (!is_in_shim(address) && std::ranges::count(addresses, address) == 0) {
    addresses.push_back(address);
  }
}

Stack current_stack() {
  StackWalk walk;
  walk.walk();
  return walk.result();
}

std::optional<Stack> stop_for_stack(pid_t thread) {
  auto* const walk = new StackWalk;  // Never freed: the handler may yet run.
  requested_walk = walk;
  struct sigaction action{};
  action.sa_handler = walk_and_stop;
  action.sa_flags = SA_RESTART;
  if (sigaction(SIGRTMAX, &action, nullptr) != 0 ||
      syscall(SYS_tgkill, getpid(), thread, SIGRTMAX) != 0) {
    return std::nullopt;
  }
  for (int tries = 0; tries < 200 && finished_walk != walk; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return finished_walk == walk ? std::optional(walk->result()) : std::nullopt;
}

std::vector<Frame> frames_of(const Stack& stack) {
  std::vector<Frame> frames(stack.addresses.size());
  ModuleSearch search{stack.addresses, frames};
  dl_iterate_phdr(place_addresses_in, &search);
  std::erase(frames, Frame{});  // The driver's, and code that was made at run time.
  frames.insert(frames.begin(), stack.python.begin(), stack.python.end());
  return frames;
}

}  // namespace cufault::shim
