#include "unpack.hpp"

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/inputs.hpp>

namespace cufault {

void for_each_file(const std::string& path, const UnpackedFileVisitor& visit,
                   const std::function<bool(const std::string&)>& is_wanted) {
  const Inputs inputs = path == "-" ? Inputs{.files = {{path, true}}} : find_inputs({path});
  if (!inputs.unread.empty()) {
    const auto& [name, reason] = inputs.unread.front();
    throw CommandError(exit_code::usage, concat(name, ": it cannot be read: ", reason));
  }
  for (const InputPath& input : inputs.files) {
    if (!input.is_named && is_wanted && !is_wanted(input.path)) {
      continue;
    }
    const std::string name = input.path == "-" ? "standard input" : input.path;
    try {
      InputFile file(input.path);
      UnpackOptions options;
      if (input.path != "-") {
        options.reopen = [&] { return InputFile(input.path); };
      }
      unpack(file, name, visit, options);
    } catch (const UnpackError& error) {
      throw CommandError(exit_code::usage, concat(error.name(), ": ", error.what()));
    } catch (const std::system_error& error) {
      throw CommandError(exit_code::usage, concat(name, ": ", error.what()));
    }
  }
}

}  // namespace cufault
