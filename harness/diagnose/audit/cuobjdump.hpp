#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/diagnose/audit_listing.hpp>
#include <cufault/system/stop_flag.hpp>

namespace cufault::audit {

/// The toolkit's cuobjdump, which is given only the images that matter and never a whole library.
/// Its calls throw Unreadable if it cannot read them, and a CommandError if it cannot run.
class Cuobjdump {
 public:
  /// Throws a CommandError if there is none.
  Cuobjdump(const std::optional<std::string>& chosen, const StopFlag& stop);

  /// The functions of each of a fatbin's images.
  [[nodiscard]] std::vector<Contents> list(const std::vector<Image>& images) const;

  /// The functions, target and toolkit of a cubin, which is bare or the one image of a fatbin.
  [[nodiscard]] Contents describe_cubin(std::string_view file) const;

 private:
  [[nodiscard]] std::vector<Contents> run(std::string_view file, const char* flag,
                                          std::size_t images) const;

  std::filesystem::path program_;
  const StopFlag* stop_;
};

}  // namespace cufault::audit
