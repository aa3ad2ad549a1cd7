#pragma once

// Checked calls and owning handles for CUDA. Header-only, C++17.

#include <cufault/core/buffer.hpp>
#include <cufault/core/checks.hpp>
#include <cufault/core/device.hpp>
#include <cufault/core/error.hpp>
#include <cufault/core/event.hpp>
#include <cufault/core/stream.hpp>
