#pragma once

// All that a file of cases needs.

#include <cufault/core.hpp>
#include <cufault/suite/case.hpp>
#include <cufault/suite/trial.hpp>
