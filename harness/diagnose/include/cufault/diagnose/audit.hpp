#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <cufault/diagnose/audit_rules.hpp>
#include <cufault/system/stop_flag.hpp>

// `cufault audit`: will these files run on that GPU?

namespace cufault::audit {

/// The fatbins of one file that share a fate.
struct Share {
  Runs runs = Runs::no;
  std::optional<Obstacle> obstacle{};
  std::size_t fatbins = 0;
  std::set<Architecture> targets{};    ///< All that they hold.
  std::set<Architecture> chosen{};     ///< What the driver takes, or would take, from them.
  int ptx_version = 0;                 ///< The newest among the chosen.
  std::vector<std::string> kernels{};  ///< A few, by their bare names.
  std::vector<std::string> sources{};  ///< A few.
};

/// Why kernels that have no image do not count against a file.
enum class Excuse { none, allowed, nvidia_library };

struct Binary {
  std::string path{};
  FileKind kind = FileKind::host;
  Runs runs = Runs::no;
  bool partial = false;  ///< Whether some of its kernels run and others do not.
  Excuse excuse = Excuse::none;
  int cuda_major = 0;  ///< Of its runtime, or else of its compiler; 0 if nothing says.
  std::size_t fatbins = 0;
  std::set<Architecture> targets{};
  /// An obstacle to the whole file comes first, and takes no fatbins from the other shares.
  std::vector<Share> shares{};
  std::optional<std::string> cmake_architectures{};  ///< Where a rebuild would help.
};

struct PassedOver {
  std::string path;
  std::string reason;
};

struct Audit {
  Platform platform{};
  std::vector<Binary> binaries{};
  std::vector<PassedOver> without_code{};  ///< Of those that were named, and not found in a folder.
  std::vector<PassedOver> unread{};
  std::size_t files = 0;  ///< The unread among them.
};

struct InputPath {
  std::string path;
  bool is_named = false;  ///< On the command line.
};

struct Inputs {
  std::vector<InputPath> files{};
  std::vector<PassedOver> unread{};
};

/// Every regular file at or under those paths, once. Throws a CommandError if a lone path is
/// neither.
Inputs find_inputs(const std::vector<std::string>& paths, const StopFlag& stop);

/// From --gpu and --driver. Without --gpu, what is left out is this machine's. Throws a
/// CommandError.
Platform choose_platform(const std::optional<std::string>& gpu,
                         const std::optional<std::string>& driver, const StopFlag& stop);

struct AuditOptions {
  Platform platform{};
  bool allow_partial = false;
  std::optional<std::string> cuobjdump{};
};

/// Throws a CommandError if there is no cuobjdump, or at an interrupt.
Audit audit_files(const Inputs& inputs, const AuditOptions& options, const StopFlag& stop);

int exit_code_of(const Audit& audit);

std::string audit_text(const Audit& audit);
std::string audit_json(const Audit& audit);

}  // namespace cufault::audit
