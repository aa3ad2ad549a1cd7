#include <cstdlib>
#include <string>

#include <cufault/system/descriptor.hpp>
#include <cufault/system/scratch_folder.hpp>

namespace cufault {

ScratchFolder::ScratchFolder() {
  const std::filesystem::path parent = absolute(std::filesystem::temp_directory_path());
  std::string name = parent / "cufault-XXXXXX";
  or_throw(mkdtemp(name.data()) == nullptr ? -1 : 0, "making a folder in " + parent.string());
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace cufault
