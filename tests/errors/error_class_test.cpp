#include <gtest/gtest.h>

#include <cufault/errors/error_class.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/errors/error_table.hpp>

namespace cufault {
namespace {

TEST(ErrorClass, SaysWhatAProgramCanDo) {
  for (const auto& [name, expected] : {std::pair("oom", ErrorClass::transient),
                                       {"DevicesUnavailable", ErrorClass::transient},
                                       {"InvalidValue", ErrorClass::mistake},
                                       {"NoKernelImageForDevice", ErrorClass::mistake},
                                       {"Assert", ErrorClass::sticky},
                                       {"launch-timeout", ErrorClass::sticky},
                                       {"MpsClientTerminated", ErrorClass::sticky},
                                       {"998", ErrorClass::sticky},
                                       {"ecc", ErrorClass::hardware},
                                       {"off-bus", ErrorClass::hardware},
                                       {"NoDevice", ErrorClass::hardware}}) {
    EXPECT_EQ(classify_error(error_named(name).value_or(0)), expected) << name;
  }
}

TEST(ErrorClass, NeverKeepsAProcessThatHasLostCuda) {
  for (const ErrorFacts& facts : error_table()) {
    EXPECT_TRUE(!is_sticky(facts.code) || needs_new_process(classify_error(facts.code)))
        << facts.name;
  }
}

}  // namespace
}  // namespace cufault
