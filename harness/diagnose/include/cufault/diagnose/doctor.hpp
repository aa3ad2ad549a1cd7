#pragma once

#include <array>
#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/names.hpp>
#include <cufault/diagnose/doctor_facts.hpp>

namespace cufault::doctor {

enum class Topic { gpu, driver, libcuda, runtime, nvcc, cmake, mps, mig, peers, xids };

constexpr auto names_of(Topic /*tag*/) {
  return std::to_array<std::string_view>(
      {"gpu", "driver", "libcuda", "runtime", "nvcc", "cmake", "mps", "mig", "peers", "xids"});
}

/// From best to worst. The last four decide the exit code.
enum class Status {
  ok,
  note,        ///< Worth knowing, but not a fault.
  unknown,     ///< Not visible from here, as the kernel log in a container.
  incomplete,  ///< The check should have been possible, and was not. JSON calls this unknown too.
  no_gpu,
  problem,
  unhealthy,  ///< The driver does not start, or a GPU does not answer.
};

constexpr auto names_of(Status /*tag*/) {
  return std::to_array<std::string_view>(
      {"ok", "note", "unknown", "unknown", "no_gpu", "problem", "unwell"});
}

struct Check {
  Status status = Status::ok;
  std::string_view kind{};  ///< A name for scripts, which stays when the wording changes.
  std::string text{};
  std::string cause{};
  std::string remedy{};
  std::vector<std::string> commands{};
  std::vector<std::string> cases{};  ///< Catalogue cases that reproduce the problem.
  Topic topic = Topic::gpu;
};

struct Rules {
  Seconds recent = std::chrono::hours(24);  ///< An older Xid is only a note.
  bool allow_no_gpu = false;
};

struct Examination {
  std::vector<Check> checks{};  ///< Sorted by topic; every topic has at least one entry.
  Status worst = Status::ok;
  std::string headline{};
  int exit_code = 0;
};

/// Pure: it looks at nothing but its arguments.
Examination examine(const Facts& facts, const Rules& rules);

std::string examination_text(const Examination& examination);

std::string examination_json(const Facts& facts, const Examination& examination);

}  // namespace cufault::doctor
