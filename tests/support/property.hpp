#pragma once

#include <sstream>

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

namespace cufault::test {

/// Checks a RapidCheck property on 200 inputs, which are the same on every run.
template <class Property>
void expect_property(Property property) {
  rc::detail::TestParams parameters;
  parameters.seed = 20260101;
  parameters.maxSuccess = 200;
  rc::detail::TestListenerAdapter silent;
  const auto result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters, silent);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace cufault::test
