# CLI11 takes long to optimise. Not -O0: the linker would take this folder's copies of the standard
# library's templates for the whole program, and records would take twice as long to read.
string(REPLACE "-O3" "-O1" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

add_executable(cufault
  bench.cpp
  diff.cpp
  fleet.cpp
  list.cpp
  main.cpp
  outputs.cpp
  report.cpp
  run.cpp
  run_flags.cpp
  show.cpp
  targets.cpp
)
target_link_libraries(cufault PRIVATE cufault::output cufault::runner CLI11::CLI11)
cufault_install_program(cufault bin)
