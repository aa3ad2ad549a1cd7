add_executable(cufault bench.cpp list.cpp main.cpp outputs.cpp run.cpp run_flags.cpp show.cpp)
target_link_libraries(cufault PRIVATE cufault::output cufault::runner CLI11::CLI11)
cufault_install_program(cufault bin)
