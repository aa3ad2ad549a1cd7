cmake_minimum_required(VERSION 3.22)
project(sweep_example LANGUAGES CXX CUDA)

# Nothing of cufault's is linked. -g is only for the file and line.
foreach(program IN ITEMS unchecked checked)
  add_executable(${program} ${program}.cu)
  target_compile_options(${program} PRIVATE -g)
endforeach()
