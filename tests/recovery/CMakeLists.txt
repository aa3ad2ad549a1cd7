# These run over fake_runtime.cpp in the place of the CUDA runtime. They are built with
# ThreadSanitizer, except in the build that has ASan, which cannot be combined with it.

if(CUFAULT_SANITIZE)
  add_library(tested_recovery INTERFACE)
  target_link_libraries(tested_recovery INTERFACE cufault::recovery cufault::metrics)
  set(scope INTERFACE)
else()
  add_library(tested_recovery STATIC)
  foreach(library IN ITEMS cufault_recovery cufault_metrics)
    get_target_property(folder ${library} SOURCE_DIR)
    get_target_property(sources ${library} SOURCES)
    list(TRANSFORM sources PREPEND "${folder}/")
    target_sources(tested_recovery PRIVATE ${sources})
    target_include_directories(tested_recovery PUBLIC "${folder}/include")
  endforeach()
  target_link_libraries(tested_recovery PUBLIC cufault::core cufault::errors prometheus-cpp::core)
  target_compile_options(tested_recovery PUBLIC -fsanitize=thread -O0 -g1)
  target_link_options(tested_recovery PUBLIC -fsanitize=thread)
  set_target_properties(tested_recovery PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF # Or clang-tidy would read each file twice.
  )
  set(scope PUBLIC)
endif()
target_include_directories(tested_recovery ${scope} "${PROJECT_SOURCE_DIR}/harness/recovery")
target_link_libraries(tested_recovery ${scope} cufault::system nlohmann_json::nlohmann_json)

add_library(fake_runtime OBJECT fake_runtime.cpp)
target_link_libraries(fake_runtime PUBLIC tested_recovery)

add_executable(fake_worker fake_worker.cpp)
target_link_libraries(fake_worker PRIVATE fake_runtime)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(recovery_tests ${sources})
target_link_libraries(recovery_tests PRIVATE fake_runtime rapidcheck GTest::gmock_main)
target_compile_definitions(recovery_tests PRIVATE
  FAKE_WORKER="$<TARGET_FILE:fake_worker>"
  STORED_EVENT="${PROJECT_SOURCE_DIR}/tests/stored/event.json"
)
add_dependencies(recovery_tests fake_worker)
# Before GCC 14, ThreadSanitizer cannot start where the kernel randomises addresses widely.
execute_process(COMMAND setarch --addr-no-randomize true RESULT_VARIABLE refused ERROR_QUIET)
if(NOT refused)
  set_target_properties(recovery_tests PROPERTIES
    CROSSCOMPILING_EMULATOR "setarch;--addr-no-randomize"
  )
endif()
gtest_discover_tests(recovery_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS host)

add_subdirectory("${PROJECT_SOURCE_DIR}/examples/service" service)
target_link_libraries(classify PRIVATE CUDA::cudart_static)

if(CUFAULT_BUILD_CATALOGUE)
  add_executable(monitored gpu/monitored.cu)
  target_link_libraries(monitored PRIVATE cufault::recovery)
endif()
