#include <re2/re2.h>

#include <algorithm>
#include <array>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/compatibility.hpp>
#include <cufault/model/gpu.hpp>

namespace cufault {
namespace {

struct Release {
  int cuda;
  int branch;       ///< The first driver branch that fully supports this CUDA.
  int ptx_version;  ///< The newest PTX that this driver can compile.
};

constexpr auto releases = std::to_array<Release>({
    {9000, 384, 6000},  {9010, 387, 6010},  {9020, 396, 6020},  {10000, 410, 6030},
    {10010, 418, 6040}, {10020, 440, 6050}, {11000, 450, 7000}, {11010, 455, 7010},
    {11020, 460, 7020}, {11030, 465, 7030}, {11040, 470, 7040}, {11050, 495, 7050},
    {11060, 510, 7060}, {11070, 515, 7070}, {11080, 520, 7080}, {12000, 525, 8000},
    {12010, 530, 8010}, {12020, 535, 8020}, {12030, 545, 8030}, {12040, 550, 8040},
    {12050, 555, 8050}, {12060, 560, 8050}, {12070, 565, 8060}, {12080, 570, 8070},
    {12090, 575, 8080}, {13000, 580, 9000}, {13010, 590, 9010}, {13020, 595, 9020},
    {13030, 610, 9030}, {13040, 615, 9040},
});

/// Tegra GPUs have no binary compatibility with any other GPU.
bool is_tegra(int capability) {
  constexpr std::array tegras{32, 53, 62, 72, 87, 101, 110};
  return std::ranges::count(tegras, capability) > 0;
}

}  // namespace

int leading_version(std::string_view text) {
  static const RE2 version(R"(^([1-9]\d{0,2})\.(\d{1,2})(?:\D|$))", RE2::Latin1);
  int major = 0;
  int minor = 0;
  RE2::PartialMatch({text.data(), text.size()}, version, &major, &minor);
  return version_number(major, minor);
}

bool cubin_fits(int built_for, int gpu) {
  return built_for == gpu ||
         (built_for < gpu && built_for / 10 == gpu / 10 && !is_tegra(built_for) && !is_tegra(gpu));
}

std::optional<int> cuda_for_branch(int branch) {
  const auto* const next = std::ranges::upper_bound(releases, branch, {}, &Release::branch);
  return next != releases.begin() ? std::optional(std::prev(next)->cuda) : std::nullopt;
}

int newest_known_branch() { return releases.back().branch; }

std::optional<int> branch_for_cuda(int cuda) {
  const auto* const release = std::ranges::find(releases, cuda, &Release::cuda);
  return release != releases.end() ? std::optional(release->branch) : std::nullopt;
}

std::string min_driver_text(int cuda) {
  const std::optional<int> branch = branch_for_cuda(cuda);
  return branch ? concat("driver ", *branch, " or later")
                : "a driver of CUDA " + cuda_version_text(cuda);
}

int cuda_for_ptx(int ptx_version) {
  const auto* const release =
      std::ranges::lower_bound(releases, ptx_version, {}, &Release::ptx_version);
  // Since CUDA 13 the two numbers have moved in step.
  const Release& last = releases.back();
  return release != releases.end() ? release->cuda : ptx_version + (last.cuda - last.ptx_version);
}

}  // namespace cufault
