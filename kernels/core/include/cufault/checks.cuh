#pragma once

// Checks inside kernels: off, as device asserts, or reported with the context alive.
// Header-only, C++17. docs/guides/checks.md is the guide.

#include <cufault/core.hpp>
#include <cufault/core/checker.cuh>
