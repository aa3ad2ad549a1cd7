// The reply of addr2line, which a script of that name plays back.

#include <algorithm>
#include <fstream>

#include <cufault/launcher/frame_names.hpp>
#include <cufault/system/scratch_folder.hpp>

#include "fuzz.hpp"

using namespace cufault;

namespace {

void have_addr2line_reply(std::string_view reply) {
  static const ScratchFolder folder;
  const std::filesystem::path script = folder.path() / "addr2line";
  std::ofstream(script) << "#!/bin/sh\ncommand -p cat \"$0.reply\"\n";
  std::ofstream(folder.path() / "addr2line.reply") << reply;
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  setenv("PATH", folder.path().c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace

CUFAULT_FUZZ(frame_names) {
  have_addr2line_reply(bytes);
  const Frame python{.function = "step", .file = "train.py", .line = 12};
  CallSite site{.stack = {python, {"program", 0x10}, {"program", 0x20}}};
  CUFAULT_INVARIANT(name_frames({&site}, StopFlag()).empty());

  CUFAULT_INVARIANT(!site.stack.empty() && site.stack.front() == python);
  CUFAULT_INVARIANT(std::ranges::is_sorted(site.stack, {}, &Frame::offset));
  CUFAULT_INVARIANT(std::ranges::all_of(site.stack, [&](const Frame& frame) {
    return frame == python || (frame.module == "program" && frame.offset != 0 &&
                               (frame.line != 0 || frame.file.empty()));
  }));
}
