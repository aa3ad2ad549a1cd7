#pragma once

// Error handling for services. docs/guides/services.md is the guide.

#include <cufault/recovery/json_lines.hpp>
#include <cufault/recovery/monitor.hpp>
#include <cufault/recovery/reporter.hpp>
#include <cufault/recovery/supervisor.hpp>
#include <cufault/recovery/watched_stream.hpp>
#include <cufault/recovery/worker.hpp>
