cufault_optimise(-O3) # Every checked call of a service runs this code.

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  *.cpp events/*.cpp ladder/*.cpp snapshot/*.cpp watch/*.cpp workers/*.cpp
)
cufault_add_library(recovery ${sources})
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
