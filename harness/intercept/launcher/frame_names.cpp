#include <filesystem>
#include <map>

#include <cufault/base/function_name.hpp>
#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/launcher/frame_names.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/process.hpp>
#include <cufault/system/threads.hpp>

namespace cufault {
namespace {

namespace fs = std::filesystem;

/// For each offset in a module, the frames that it stands for, innermost first.
using Names = std::map<std::uint64_t, std::vector<Frame>>;

/// Shorter, and the same in every checkout.
std::string relative_if_below(const fs::path& file) {
  const fs::path normal = file.lexically_normal();
  const fs::path relative = normal.lexically_relative(fs::current_path());
  return relative.empty() || *relative.begin() == ".." ? normal : relative;
}

/// `place` is as "main.cu:12 (discriminator 3)" or "??:?".
Frame read_frame(const std::string& symbol, const std::string& place) {
  const std::string plain = place.substr(0, place.find(" (discriminator "));
  const std::size_t colon = plain.rfind(':');
  const int line = parse_number(plain.substr(colon + 1)).value_or(0);
  return {.function = symbol == "??" ? "" : demangle(symbol),
          .file = line == 0 ? "" : plain.substr(0, colon),
          .line = line};
}

/// Each address is repeated on a line, and followed by two lines for each frame.
void read_names(std::string_view reply, Names& names) {
  const std::vector<std::string> lines = split(reply, '\n');
  auto next = names.begin();
  std::vector<Frame>* frames = nullptr;
  for (std::size_t at = 0; at + 1 < lines.size(); ++at) {
    if (lines[at].starts_with("0x") && next != names.end()) {
      frames = &(next++)->second;
    } else if (frames != nullptr) {
      frames->push_back(read_frame(lines[at], lines[at + 1]));
      ++at;
    }
  }
}

bool look_up(const fs::path& program, const std::string& module, Names& names,
             const StopFlag& stop) {
  std::vector<std::string> arguments{program, "--addresses", "--functions", "--inlines",
                                     "--exe=" + module};
  for (const auto& [offset, frames] : names) {
    arguments.push_back(concat("0x", std::hex, offset));
  }
  std::string reply;
  const ProcessEnd end = run_process({.arguments = std::move(arguments),
                                      .timeout = Seconds(120),
                                      .on_output = [&](std::string_view bytes) { reply += bytes; },
                                      .on_errors = [](std::string_view) {}},
                                     stop);
  read_names(reply, names);
  return end.fate == ProcessFate::exited && end.code == 0;
}

std::vector<std::string> look_up_all(std::map<std::string, Names>& modules, const StopFlag& stop) {
  const fs::path program = find_program("addr2line", own_environment()["PATH"]);
  if (program.empty() && !modules.empty()) {
    return {"addr2line is not on PATH, so places have no file and line: install binutils"};
  }
  std::vector<std::string> notes(modules.size());
  for_each_index(modules.size(), std::min(usable_cores(), 4), [&](std::size_t index) {
    auto& [module, names] = *std::next(modules.begin(), static_cast<std::ptrdiff_t>(index));
    if (!look_up(program, module, names, stop) && !stop.raised()) {
      notes[index] = "addr2line could not read " + module;
    }
  });
  std::erase(notes, "");
  return notes;
}

std::vector<Frame> expand(const std::vector<Frame>& stack, std::map<std::string, Names>& modules) {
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
  std::map<std::string, Names> modules;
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
