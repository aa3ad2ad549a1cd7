#include "stack.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unwind.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include <cufault/system/descriptor.hpp>
#include <cufault/system/host.hpp>

#include "driver.hpp"

namespace cufault::shim {
namespace {

struct Walk {
  std::vector<std::uintptr_t>* addresses;
  int frames_left;
};

_Unwind_Reason_Code take_frame(_Unwind_Context* context, void* state) {
  Walk& walk = *static_cast<Walk*>(state);
  // A return address may belong to the next line already.
  const std::uintptr_t address = _Unwind_GetIP(context) - 1;
  if (std::ranges::count(*walk.addresses, address) == 0) {
    walk.addresses->push_back(address);
  }
  return --walk.frames_left > 0 ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void* find_in_process(const char* name) { return dlsym(RTLD_DEFAULT, name); }

template <class Function>
using InProcess = LateFunction<Function, find_in_process>;

/// PyTorch lets go of the interpreter's lock around CUDA calls, and taking it could deadlock.
/// faulthandler's function needs no lock, and this thread's frames cannot change meanwhile.
std::vector<Frame> python_frames() {
  static constinit const InProcess<int()> find_is_running("Py_IsInitialized");
  static constinit const InProcess<void*()> find_this_thread("PyGILState_GetThisThreadState");
  static constinit const InProcess<void(int, void*)> find_dump("_Py_DumpTraceback");
  auto* const is_running = find_is_running.get();
  auto* const this_thread = find_this_thread.get();
  auto* const dump = find_dump.get();
  if (is_running == nullptr || this_thread == nullptr || dump == nullptr || is_running() == 0 ||
      this_thread() == nullptr) {
    return {};
  }
  const Descriptor file(memfd_create("cufault-traceback", MFD_CLOEXEC));
  dump(file.get(), this_thread());
  std::string text(static_cast<std::size_t>(std::max<off_t>(lseek(file.get(), 0, SEEK_CUR), 0)), 0);
  return pread(file.get(), text.data(), text.size(), 0) > 0 ? read_python_traceback(text)
                                                            : std::vector<Frame>{};
}

struct Search {
  std::span<const std::uintptr_t> addresses;
  std::span<Frame> frames;
};

// Not dladdr(), which searches the module's symbols too: PyTorch has tens of thousands.
int place_addresses_in(dl_phdr_info* module, std::size_t /*size*/, void* state) {
  const auto holds = [&](std::uintptr_t address) {
    return std::ranges::any_of(
        std::span(module->dlpi_phdr, module->dlpi_phnum), [&](const ElfW(Phdr) & segment) {
          return segment.p_type == PT_LOAD &&
                 address - module->dlpi_addr - segment.p_vaddr < segment.p_memsz;
        });
  };
  if (holds(reinterpret_cast<std::uintptr_t>(&place_addresses_in))) {
    return 0;
  }
  const auto& [addresses, frames] = *static_cast<Search*>(state);
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    if (holds(addresses[index])) {
      std::error_code no_folder;
      frames[index] = {.module = *module->dlpi_name == '\0'
                                     ? own_program()
                                     : std::filesystem::absolute(module->dlpi_name, no_folder),
                       .offset = addresses[index] - module->dlpi_addr};
    }
  }
  return 0;
}

}  // namespace

Stack current_stack(Depth depth) {
  Stack stack;
  Walk walk{.addresses = &stack.addresses, .frames_left = depth == Depth::whole ? 256 : 20};
  _Unwind_Backtrace(take_frame, &walk);
  if (depth == Depth::whole) {
    stack.python = python_frames();
  }
  return stack;
}

std::vector<Frame> frames_of(const Stack& stack) {
  std::vector<Frame> frames(stack.addresses.size());
  Search search{stack.addresses, frames};
  dl_iterate_phdr(place_addresses_in, &search);
  std::erase(frames, Frame{});  // Ours, and code that was made at run time.
  frames.insert(frames.begin(), stack.python.begin(), stack.python.end());
  return frames;
}

}  // namespace cufault::shim
