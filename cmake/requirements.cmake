# Says what the machine lacks for a build, in the names of its packages.

# It runs before project(), whose own error names only a variable.
function(cufault_require_nvcc)
  if(CMAKE_CUDA_COMPILER OR NOT "$ENV{CUDACXX}" STREQUAL "")
    return()
  endif()
  find_program(nvcc nvcc PATHS ENV CUDA_PATH ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin NO_CACHE)
  if(NOT nvcc)
    message(FATAL_ERROR
      "cufault needs the nvcc of CUDA 12 or 13, from NVIDIA's package cuda-toolkit. Put it on "
      "PATH, or set CUDACXX. To render reports without CUDA, give pip only the folder reports/."
    )
  endif()
  set(CMAKE_CUDA_COMPILER "${nvcc}" CACHE FILEPATH "CUDA compiler")
endfunction()

# This too runs before project(). pip sets CXX to Python's compiler, even if that is not installed.
function(cufault_require_cxx)
  if(CMAKE_CXX_COMPILER OR CMAKE_TOOLCHAIN_FILE OR DEFINED ENV{CMAKE_TOOLCHAIN_FILE})
    return()
  endif()
  if("$ENV{CXX}" STREQUAL "")
    set(name c++)
    find_program(compiler NAMES c++ g++ clang++ NO_CACHE)
  else()
    set(name "$ENV{CXX}")
    get_filename_component(compiler "${name}" PROGRAM PROGRAM_ARGS flags)
  endif()
  if(NOT compiler)
    message(FATAL_ERROR
      "cufault needs a C++ compiler, and there is no ${name}. Set CXX to one or, on Debian or "
      "Ubuntu, run:\n  apt-get install g++\n"
    )
  endif()
endfunction()

function(cufault_require_gcc11 compiler variable)
  execute_process(
    COMMAND "${compiler}" -dM -E -x c++ /dev/null OUTPUT_VARIABLE macros ERROR_QUIET
  )
  if(NOT macros MATCHES "__clang__" AND macros MATCHES "__GNUC__ ([0-9]+)" AND CMAKE_MATCH_1 LESS 11)
    message(FATAL_ERROR
      "cufault needs GCC 11 or later, and ${compiler} is GCC ${CMAKE_MATCH_1}. Set ${variable} to "
      "a newer g++, such as that of RHEL's gcc-toolset-12, and remove the build folder."
    )
  endif()
endfunction()

# nvcc chooses its own host compiler, so it may use an old one even if CXX is set.
function(cufault_require_compilers)
  cufault_require_gcc11("${CMAKE_CXX_COMPILER}" CXX)
  cufault_require_gcc11("${CMAKE_CUDA_HOST_LINK_LAUNCHER}" CUDAHOSTCXX)
endfunction()

# Notes a Debian package as missing, unless the variable `found` is true.
function(cufault_require found package)
  if(NOT ${found})
    set_property(GLOBAL APPEND PROPERTY cufault_missing_packages ${package})
  endif()
endfunction()

# Names all of them at once, since each try of `pip install` starts from nothing.
function(cufault_stop_if_packages_are_missing)
  get_property(missing GLOBAL PROPERTY cufault_missing_packages)
  if(missing)
    list(REMOVE_DUPLICATES missing)
    list(JOIN missing " " missing)
    message(FATAL_ERROR
      "cufault needs packages that are missing or too old. On Debian or Ubuntu, run:\n"
      "  apt-get install ${missing}\n"
    )
  endif()
endfunction()
