#include "variants.hpp"

#include <re2/re2.h>

#include <map>

namespace cufault::audit {
namespace {

/// The path without the CUDA versions in it. Those in the name of an environment or an archive
/// stay: they tell installations apart, and no package chooses between them.
std::string without_cuda_version(const std::string& path) {
  static const RE2 installation(R"((?s)^(.*(?:-packages|\.(?:whl|zip|conda|egg|tgz|tar[.\w]*))/))",
                                RE2::Latin1);
  static const RE2 version(R"((?i)(^|[^a-z])(?:cuda|cu)[_-]?v?1\d{1,2}(?:[._]\d{1,2})?)",
                           RE2::Latin1);
  std::string root;
  RE2::PartialMatch(path, installation, &root);
  std::string rest = path.substr(root.size());
  RE2::GlobalReplace(&rest, version, R"(\1*)");
  return root + rest;
}

}  // namespace

void find_alternatives(std::vector<Binary>& binaries, const std::set<std::string>& named) {
  std::map<std::string, const Binary*> best;
  for (const Binary& binary : binaries) {
    const Binary*& sibling = best[without_cuda_version(binary.path)];
    sibling = sibling == nullptr || binary.runs < sibling->runs ? &binary : sibling;
  }
  for (Binary& binary : binaries) {
    const Binary& sibling = *best[without_cuda_version(binary.path)];
    if (binary.runs == Runs::no && sibling.runs != Runs::no && !named.contains(binary.path)) {
      binary.alternative = sibling.path;
    }
  }
}

}  // namespace cufault::audit
