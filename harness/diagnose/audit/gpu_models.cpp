// GPU names, and their compute capabilities.

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/diagnose/audit_rules.hpp>
#include <cufault/diagnose/compatibility.hpp>

namespace cufault::audit {
namespace {

struct GpuModel {
  int capability;
  int first_cuda;
  std::string_view products{};  ///< A pattern for whole words of a product's name.
};

constexpr auto gpu_models = std::to_array<GpuModel>({
    {35, 5000, "k20[cmx]?|k40[cm]?|k5200|k6000|gt ?710|gtx ?780(ti)?"},
    {37, 6050, "k80"},
    {50, 6000,
     "m10|k(620|1200|2200)|m([12]000m|1200|[56][02]0m?)|mx ?1[13]0|gtx ?750(ti)?|9[2-6]0mx?"},
    {52, 6050, "m[46]0?|m[2456]000|m2200|gtx ?9[5-8]0(ti)?|9(65|70|80)m|gtx titan x"},
    {53, 7000, "tx1|jetson nano"},
    {60, 8000, "g?p100"},
    {61, 8000,
     "p40?|p6|p[456][02]0|p[1-6][02]00|titan x(p| pascal)|mx ?(150|[23][35]0)|gt ?1030|"
     "(gtx ?)?10[5-8]0(ti)?"},
    {62, 8000, "tx2"},
    {70, 9000, "volta|g?v100s?|titan v"},
    {72, 9020, "xavier"},
    {75, 10000,
     "turing|t4g?|t([456][05]0|1[02]00|2000)|mx ?[45]50|titan rtx|quadro rtx|"
     "(gtx ?)?16[356]0(ti)?|(rtx ?)?20[678]0(ti)?"},
    {80, 11000, "a100|a800|a30"},
    {86, 11010, "a2|a10g?|a16|a40|mx ?570|(rtx ?)?(a[45]00|a[1-6][05]00|2050|30[5-9]0(ti)?)"},
    {87, 11040, "orin"},
    {88, 13000},
    {89, 11080, "ada|l4|l20?|l40s?|(rtx ?)?40[5-9]0(ti|d)?"},
    {90, 11080, "hopper|h20|h100|g?h200|h800"},
    {100, 12070, "b100|g?b200"},
    {101, 12070},
    {103, 12090, "g?b300"},
    {107, 13040},
    {110, 13000, "thor"},
    {120, 12080, "rtx pro [2-6][05]00|(rtx ?)?50[5-9]0(ti|d)?"},
    {121, 12090, "gb10|dgx spark"},
});

constexpr int min_capability = 30;
constexpr int first_maxwell = 50;
constexpr int first_turing = 75;
constexpr int max_capability = 299;

/// Returns nothing for a list of GPUs, or for a name that fits two capabilities.
std::optional<int> capability_of_product(std::string name) {
  static const RE2 list_syntax(R"((?i)[,;/+|]|\b(sm|compute)[_-]?\d|\b\d+\.\d\b)", RE2::Latin1);
  static const RE2 separators("[^A-Za-z0-9]+", RE2::Latin1);
  if (RE2::PartialMatch(name, list_syntax)) {
    return std::nullopt;
  }
  RE2::GlobalReplace(&name, separators, " ");
  std::vector<int> fitting;
  for (const GpuModel& model : gpu_models) {
    if (!model.products.empty() &&
        RE2::PartialMatch(name, RE2(R"((?i)\b()" + std::string(model.products) + R"()\b)"))) {
      fitting.push_back(model.capability);
    }
  }
  return fitting.size() == 1 ? std::optional(fitting.front()) : std::nullopt;
}

}  // namespace

std::optional<int> parse_gpu(std::string_view text) {
  static const RE2 number(R"((?i)(?:(?:sm|compute)[_-]?)?(\d{1,2})\.?(\d)[af]?)", RE2::Latin1);
  int major = 0;
  int minor = 0;
  if (!RE2::FullMatch(std::string(text), number, &major, &minor)) {
    return capability_of_product(std::string(text));
  }
  const int capability = (major * 10) + minor;
  return capability >= min_capability && capability <= max_capability ? std::optional(capability)
                                                                      : std::nullopt;
}

std::optional<int> first_cuda_for(int capability) {
  const auto* const model = std::ranges::find(gpu_models, capability, &GpuModel::capability);
  return model != gpu_models.end() ? std::optional(model->first_cuda) : std::nullopt;
}

std::optional<int> last_driver_for(int capability) {
  if (capability < first_maxwell) {
    return version_number(11, 4);
  }
  return capability < first_turing ? std::optional(version_number(13)) : std::nullopt;
}

std::optional<int> last_toolkit_major_for(int capability) {
  constexpr int thor_before_renaming = 101;
  if (capability < first_maxwell) {
    return capability < 35 ? 10 : 11;
  }
  return capability < first_turing || capability == thor_before_renaming ? std::optional(12)
                                                                         : std::nullopt;
}

}  // namespace cufault::audit
