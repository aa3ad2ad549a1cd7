// Loads one of NVIDIA's libraries and says what it finds, in the protocol's messages on the
// channel. It is installed with cufault, so the messages need no version.

#include <dlfcn.h>
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include <cuda.h>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/system/library.hpp>
#include <cufault/system/nvml.hpp>
#include <cufault/system/process.hpp>

#include "answers.hpp"

namespace cufault::probe {

void say(const Message& message) { write_all(channel_fd, encode(message)); }

std::string library_holding(const void* function) {
  Dl_info library{};
  return dladdr(function, &library) == 0 ? "" : library.dli_fname;
}

std::string real_file(const std::string& path) {
  std::error_code unreadable;
  const std::filesystem::path file = std::filesystem::canonical(path, unreadable);
  return unreadable ? path : file.string();
}

namespace {

void describe_runtimes() {
  say({"built_with", {{"cuda", concat(CUDA_VERSION)}}});
  constexpr int newest_major = (CUDA_VERSION / 1000) + 2;
  for (int major = 11; major <= newest_major; ++major) {
    const std::string name = concat("libcudart.so.", major, major == 11 ? ".0" : "");
    auto* const get_version = find_function<int(int*)>(name.c_str(), "cudaRuntimeGetVersion");
    if (int version = 0; get_version != nullptr && get_version(&version) == 0) {
      say({"runtime",
           {{"file", library_holding(reinterpret_cast<const void*>(get_version))},
            {"cuda", concat(version)}}});
    }
  }
}

template <class Number>
std::string if_known(const std::optional<Number>& value) {
  return value ? concat(*value) : "";
}

void describe_cards() {
  const int status = list_nvml_cards([](const NvmlCard& card) {
    say({"card",
         {{"status", concat(card.status)},
          {"name", card.name},
          {"pci", card.pci},
          {"mig", if_known(card.mig)},
          {"mig_after_reset", if_known(card.mig_after_reset)},
          {"mig_instances", if_known(card.mig_instances)}}});
  });
  say({"nvml", {{"status", concat(status)}}});
}

}  // namespace
}  // namespace cufault::probe

int main(int argc, char** argv) {
  using namespace cufault::probe;
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  const std::string_view question = argc == 2 ? argv[1] : "";
  if (question == "driver") {
    describe_driver();
  } else if (question == "runtimes") {
    describe_runtimes();
  } else if (question == "cards") {
    describe_cards();
  } else {
    std::fputs("This program is a part of cufault. Run: cufault doctor\n", stderr);
    return cufault::exit_code::usage;
  }
  say({"end"});
  std::_Exit(cufault::exit_code::ok);  // A broken driver may hang in its exit handlers.
}
