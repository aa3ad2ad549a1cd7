#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <cufault/recovery.hpp>

namespace service {

inline constexpr const char* usage = R"(Usage: classify [FLAG...] < BATCHES

Each line is a batch: documents with commas between, and their tokens, 0 to 4095, with spaces.
Each gets one line back: its number, then `gpu` or `cpu` and the result, or `set_aside` and why.

  --events=FILE         Logs there, and not to standard error.
  --metrics=FILE        Rewrites the file each second, and at the end.
  --snapshots=FOLDER
  --core-dumps=FOLDER
  --standbys=N          1 by default.
  --error-rate=SHARE    The breaker opens above this: 0.001 by default.
  --cooldown=SECONDS    Before the GPU is probed: 5 by default.
  --soft-checks         A bad token then costs no worker.
)";

struct Flags {
  bool help = false;
  bool soft_checks = false;
  std::filesystem::path events{};
  std::filesystem::path metrics{};
  cufault::recovery::MonitorOptions monitor{};
  cufault::recovery::WorkerOptions workers{};
  cufault::recovery::LadderOptions ladder{};
};

/// Throws std::invalid_argument.
Flags parse_flags(const std::vector<std::string>& words);

}  // namespace service
