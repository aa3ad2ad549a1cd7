#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <cufault/diagnose/audit_rules.hpp>
#include <cufault/diagnose/inputs.hpp>
#include <cufault/system/stop_flag.hpp>

// `cufault audit`: will these files run on that GPU?

namespace cufault::audit {

/// The fatbins of one file that have the same load result.
struct FatbinGroup {
  Runs runs = Runs::no;
  std::optional<LoadError> load_error{};
  std::size_t fatbins = 0;
  std::set<Architecture> targets{};    ///< The targets of all their images.
  std::set<Architecture> chosen{};     ///< The targets that the driver selects.
  int ptx_version = 0;                 ///< The newest among the chosen.
  std::vector<std::string> kernels{};  ///< A sample, without signatures.
  std::vector<std::string> sources{};  ///< A sample.
};

/// Why kernels that have no image do not count against a file.
enum class Waiver { none, allowed, nvidia_library };

struct Binary {
  std::string path{};
  FileKind kind = FileKind::host;
  Runs runs = Runs::no;
  bool partial = false;  ///< Whether some of its kernels run and others do not.
  Waiver waiver = Waiver::none;
  int cuda_major = 0;  ///< The runtime's, or else the compiler's; 0 if unknown.
  std::size_t fatbins = 0;
  std::set<Architecture> targets{};
  /// An error of the whole file comes first, and its fatbins are counted in the other groups too.
  std::vector<FatbinGroup> groups{};
  std::optional<Rebuild> rebuild{};  ///< Set if that would help.
  /// The same file for another CUDA, which runs. With one, this file does not fail the audit.
  std::optional<std::string> alternative{};
};

struct Audit {
  Platform platform{};
  std::vector<Binary> binaries{};
  std::vector<SkippedFile> skipped{};  ///< Files that were named, or that have unchecked code.
  std::vector<SkippedFile> unread{};
  std::size_t files = 0;            ///< Includes the unread files, and archives' members.
  bool has_unchecked_code = false;  ///< A skipped file may hold device code, so this is no pass.
};

/// From --gpu and --driver. Without --gpu, both default to this machine's. Throws a CommandError.
Platform choose_platform(const std::optional<std::string>& gpu,
                         const std::optional<std::string>& driver, const StopFlag& stop);

struct AuditOptions {
  Platform platform{};
  bool allow_partial = false;
  std::optional<std::string> cuobjdump{};
};

/// The regular files at or under the paths. Throws a CommandError if the only path cannot be read.
Inputs find_files(const std::vector<std::string>& paths);

/// Throws a CommandError if there is no cuobjdump, or at an interrupt.
Audit audit_files(const Inputs& inputs, const AuditOptions& options, const StopFlag& stop);

void throw_if_interrupted(const StopFlag& stop);

/// Whether it does not run, and has no alternative.
bool fails(const Binary& binary);

int exit_code_of(const Audit& audit);

std::string audit_text(const Audit& audit);
std::string audit_json(const Audit& audit);

}  // namespace cufault::audit
