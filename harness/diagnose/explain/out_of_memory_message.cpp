// Reads the sizes in an out-of-memory message, to say where the memory went.

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "advice.hpp"
#include "log_text.hpp"

namespace cufault::explain {
namespace {

/// In GiB.
struct MemoryUsage {
  double wanted = 0;
  double total = 0;
  double free = 0;
  double allocated = 0;  ///< To tensors.
  double cached = 0;     ///< Reserved by PyTorch, in no tensor.
  double process = 0;    ///< All that this process holds, if the message says.
};

/// The size in GiB at the position of "{}" in `pattern`, which has no filler.
std::optional<double> size_in(const std::string& text, std::string_view pattern) {
  double number = 0;
  std::string unit;
  const RE2 expression(
      fmt::format(fmt::runtime(pattern), R"((\d{1,20}(?:\.\d{1,9})?)(bytes|[KMGT]iB))"),
      RE2::Latin1);
  if (!RE2::PartialMatch(text, expression, &number, &unit)) {
    return std::nullopt;
  }
  const auto power = static_cast<double>(std::string_view("bKMGT").find(unit.front()));
  return number * std::pow(1024.0, power - 3);
}

std::optional<MemoryUsage> read_usage(std::string_view message) {
  std::string text = without_filler(message);
  text.resize(std::min(text.size(), text.find("CUDAoutofmemory", 1)));  // Only this rank's.
  const auto either = [&](std::string_view since_2_1, std::string_view earlier) {
    const auto size = size_in(text, since_2_1);
    return size ? size : size_in(text, earlier);
  };
  const auto wanted = size_in(text, "Triedtoallocate{}");
  const auto total = either("totalcapaci?tyof{}", "{}totalcapacity");
  const auto free = either("ofwhich{}isfree", "{}free");
  const auto allocated = either("memory{}isallocated", "{}alreadyallocated");
  if (!wanted || !total || !free || !allocated) {
    return std::nullopt;
  }
  const double reserved = size_in(text, "{}reservedintotal").value_or(*allocated);
  return MemoryUsage{*wanted,
                     *total,
                     *free,
                     *allocated,
                     either("{}isreserved", "{}cached").value_or(reserved - *allocated),
                     size_in(text, "thisprocesshas{}").value_or(0)};
}

std::string size_text(double gibibytes) {
  if (gibibytes * 1024 < 1) {
    return fmt::format("{:.0f} KiB", gibibytes * 1024 * 1024);
  }
  return gibibytes < 1 ? fmt::format("{:.0f} MiB", gibibytes * 1024)
                       : fmt::format("{:.1f} GiB", gibibytes);
}

}  // namespace

void describe_memory(std::string_view message, LogFinding& finding) {
  const auto usage = read_usage(message);
  if (!usage) {
    return;
  }
  const auto& [wanted, total, free, allocated, cached, process] = *usage;
  // Under WSL, and in some containers, the driver reports an impossible size for the process.
  const double others = total - free - std::max(allocated + cached, process <= total ? process : 0);
  std::string why;
  if (wanted > total) {
    why = "No amount of freeing would make room.";
    apply({.title = "one tensor is larger than the GPU",
           .remedy = "Print the shapes at that line: look for a broadcast or an outer product that "
                     "was not meant, or work in pieces."},
          finding);
  } else if (free > (2 * wanted) + 1) {
    why = "That would have been enough.";
    apply(
        {.title = "an allocation was refused although memory is free",
         .remedy =
             "Look for a limit on the process, as set_per_process_memory_fraction, MPS or a shared "
             "GPU's quota sets, or for another process that held the memory at that moment."},
        finding);
  } else if (others > total / 2) {
    why = fmt::format("This process holds {}, and other processes about {}.",
                      size_text(total - free - others), size_text(others));
    apply({.title = "other processes hold most of the GPU's memory",
           .remedy = "Find those processes with nvidia-smi on the host, and choose another GPU or "
                     "wait. Check that the ranks of one job do not all use GPU 0. A smaller batch "
                     "would gain little."},
          finding);
  } else if (const double outside = total - free - others - allocated - cached;
             outside > total / 2) {
    why = fmt::format("This process holds {} that is not PyTorch's.", size_text(outside));
    apply({.title = "memory outside PyTorch fills the GPU",
           .remedy = "Look for another framework in the process. TensorFlow and JAX take most of "
                     "the GPU as they start, unless told not to."},
          finding);
  } else if (cached > wanted && cached > total / 10) {
    why = fmt::format("PyTorch's cache holds {} that is unused, but in no piece large enough.",
                      size_text(cached));
    apply({.title = "the GPU's memory is fragmented",
           .remedy = "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, or pad batches to a "
                     "few shapes."},
          finding);
  } else {
    why = fmt::format("This process's tensors take {}.", size_text(allocated));
    apply({.title = "the work does not fit in the GPU's memory",
           .remedy = "Use a smaller batch, a narrower type or activation checkpointing. If memory "
                     "grows with each step, look for a loss that is kept with its graph."},
          finding);
  }
  finding.cause = fmt::format("PyTorch asked for {}, and {} of {} was free. {}", size_text(wanted),
                              size_text(free), size_text(total), why);
  finding.notes.emplace_back(
      "torch.cuda.empty_cache() does not help: PyTorch empties its cache before it gives up.");
}

}  // namespace cufault::explain
