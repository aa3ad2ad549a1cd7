#include <gtest/gtest.h>

#include <cufault/base/function_name.hpp>

#include "support/property.hpp"

namespace cufault::test {
namespace {

TEST(Demangle, GivesTheSourcesSpelling) {
  EXPECT_EQ(demangle("_ZN3ops5scaleIfEEvPT_i"), "void ops::scale<float>(float*, int)");
}

TEST(Demangle, LeavesAloneWhatIsNotMangled) {
  for (const char* const symbol : {"", "f", "triton_poi_fused_0", "_Z", "_Z99short"}) {
    EXPECT_EQ(demangle(symbol), symbol);
  }
}

TEST(BareName, DropsAllButTheName) {
  for (const char* const function :
       {"scale", "scale(float*, int)", "void ops::scale<float>(float*, int)",
        "(anonymous namespace)::scale(int)", "Layer<a::b>::scale(void (*)(int)) const",
        "void scale<std::pair<int, a::b>, (Mode)1>(std::array<int, 2ul>)",
        "scale(int) [clone .isra.0]", "float* scale<2>()"}) {
    EXPECT_EQ(bare_name(function), "scale") << function;
  }
}

TEST(BareName, IsAPartOfAnyText) {
  expect_property([] {
    const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a:<>() ")));
    RC_ASSERT(text.find(bare_name(text)) != std::string::npos);
  });
}

TEST(NamesFunction, TakesAsManyNamespacesAsTheGlobGives) {
  const std::string function = "void lib::ops::scale<float>(float*, int)";
  for (const char* const glob :
       {"scale", "ops::scale", "lib::ops::scale", "sc*", "*", "ops::*", "*scale<float>*"}) {
    EXPECT_TRUE(names_function(glob, function)) << glob;
  }
  for (const char* const glob :
       {"cale", "scal", "ops", "lib::scale", "s::scale", "float", "void", "*scale<double>*"}) {
    EXPECT_FALSE(names_function(glob, function)) << glob;
  }
}

TEST(NamesFunction, ANameInTheArgumentsIsNotTheKernels) {
  EXPECT_FALSE(names_function("scale", "void apply<ops::scale>(ops::scale)"));
}

TEST(NamesFunction, ANameThatIsPrintedPicksItsFunction) {
  expect_property([] {
    const auto name = *rc::gen::nonEmpty(
        rc::gen::container<std::string>(rc::gen::elementOf(std::string("abXY_09"))));
    for (const std::string& function : {name, name + "(int)", "void a::" + name + "<b::c>(d)"}) {
      RC_ASSERT(bare_name(function) == name);
      RC_ASSERT(names_function(name, function));
      RC_ASSERT(!names_function(name + "x", function));
    }
  });
}

TEST(ParameterTypes, SplitsOnlyAtTheOutermostCommas) {
  using Types = std::vector<std::string>;
  EXPECT_EQ(parameter_types("void a::b<c, (d)1>(float const*, e<f, g>, int (*)(int, int))"),
            (Types{"float const*", "e<f, g>", "int (*)(int, int)"}));
  EXPECT_EQ(parameter_types("(anonymous namespace)::scale(double*)"), Types{"double*"});
  EXPECT_EQ(parameter_types("triton_kernel"), Types{});
}

}  // namespace
}  // namespace cufault::test
