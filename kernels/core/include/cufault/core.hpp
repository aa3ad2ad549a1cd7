#pragma once

// Checked calls and owning handles for CUDA. Header-only, C++17.

#include <cufault/core/buffer.hpp>
#include <cufault/core/error.hpp>
#include <cufault/core/stream.hpp>
