#include <filesystem>
#include <map>

#include <cufault/launcher/frame_names.hpp>

#include "module_symbols.hpp"

namespace cufault {
namespace {

namespace fs = std::filesystem;

/// Shorter, and the same in every checkout.
std::string relative_if_below(const fs::path& file) {
  const fs::path normal = file.lexically_normal();
  const fs::path relative = normal.lexically_relative(fs::current_path());
  return relative.empty() || *relative.begin() == ".." ? normal : relative;
}

std::vector<std::string> look_up_all(std::map<std::string, FramesByOffset>& modules,
                                     const StopFlag& stop) {
  std::vector<std::string> notes;
  for (auto& [module, frames] : modules) {
    if (!stop.raised() && !look_up_offsets(module, frames)) {
      notes.push_back(module + " cannot be read, so its frames have no names");
    }
  }
  return notes;
}

std::vector<Frame> expand(const std::vector<Frame>& stack,
                          std::map<std::string, FramesByOffset>& modules) {
  std::vector<Frame> named;
  for (const Frame& frame : stack) {
    if (frame.module.empty() || modules[frame.module][frame.offset].empty()) {
      named.push_back(frame);
      continue;
    }
    for (Frame each : modules[frame.module][frame.offset]) {
      each.module = frame.module;
      each.offset = frame.offset;
      named.push_back(std::move(each));
    }
  }
  return named;
}

}  // namespace

std::vector<std::string> name_frames(const std::vector<CallSite*>& sites, const StopFlag& stop) {
  std::map<std::string, FramesByOffset> modules;
  for (const CallSite* const site : sites) {
    for (const Frame& frame : site->stack) {
      if (!frame.module.empty()) {
        modules[frame.module].try_emplace(frame.offset);
      }
    }
  }
  std::vector<std::string> notes = look_up_all(modules, stop);
  for (CallSite* const site : sites) {
    site->stack = own_frames(expand(site->stack, modules));
    for (Frame& frame : site->stack) {
      frame.file = relative_if_below(frame.file);
      frame.module = relative_if_below(frame.module);
    }
  }
  return notes;
}

}  // namespace cufault
