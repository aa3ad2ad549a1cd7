#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/diagnose/audit_code.hpp>
#include <cufault/system/stop_flag.hpp>

namespace cufault::audit {

/// The toolkit's cuobjdump. It is given only the images that matter, never a whole library. Calls
/// throw Unreadable if it cannot read the images, and a CommandError if it cannot run.
class Cuobjdump {
 public:
  /// Throws a CommandError if cuobjdump is not found.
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
