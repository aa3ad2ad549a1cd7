cufault_add_library(recovery
  events/event_json.cpp
  events/failure.cpp
  events/json_lines.cpp
  events/reporter.cpp
  folders.cpp
  ladder/breaker.cpp
  ladder/ladder.cpp
  ladder/supervisor.cpp
  ladder/suspects.cpp
  limits.cpp
  lossy_writer.cpp
  snapshot/array_copy.cpp
  snapshot/collection.cpp
  snapshot/device_witness.cpp
  snapshot/npy.cpp
  snapshot/snapshot_json.cpp
  snapshot/snapshotter.cpp
  watch/monitor.cpp
  watch/operation_ring.cpp
  watch/watched_stream.cpp
  workers/core_dump.cpp
  workers/frame.cpp
  workers/pool.cpp
  workers/slot.cpp
  workers/worker.cpp
  workers/worker_process.cpp
)
target_include_directories(cufault_recovery PRIVATE .)
# nlohmann/json is headers alone, so those who link the installed library do not need it.
target_link_libraries(cufault_recovery
  PUBLIC cufault::core cufault::errors
  PRIVATE cufault::system $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
)
cufault_use_cuda20(cufault_recovery)
cufault_export(recovery IN recovery)

if(prometheus-cpp_FOUND)
  add_subdirectory(metrics)
else()
  message(STATUS "cufault: no prometheus-cpp, so cufault::metrics is left out")
endif()
