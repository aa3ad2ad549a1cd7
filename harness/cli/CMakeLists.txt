# CLI11 takes long to optimise. Not -O0: the linker would take this folder's copies of the standard
# library's templates for the whole program, and records would take twice as long to read.
string(REPLACE "-O3" "-O1" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

add_executable(cufault
  audit.cpp
  bench.cpp
  completer.cpp
  completion.cpp
  diff.cpp
  doctor.cpp
  explain.cpp
  fleet.cpp
  labels.cpp
  list.cpp
  main.cpp
  offers.cpp
  outputs.cpp
  report.cpp
  run.cpp
  run_flags.cpp
  show.cpp
  sweep.cpp
  targets.cpp
  tools.cpp
)
target_link_libraries(cufault PRIVATE
  cufault::compare cufault::diagnose cufault::run cufault_tools CLI11::CLI11
)
add_dependencies(cufault cufault_shim)
cufault_install_program(cufault bin)
add_subdirectory(shells)
