# Most of the harness waits for other processes, and -O1 compiles in under half the time of -O3. A
# folder whose speed matters asks for more. Not -O0: the linker would take those copies of the
# standard library's templates for the whole program.
cufault_optimise(-O1)

# What a user's suite links. It needs nothing but the CUDA toolkit.
set(folders base system errors model execute suite)
if(CUFAULT_BUILD_BENCH)
  list(APPEND folders bench)
endif()
if(CUFAULT_BUILD_RECOVERY)
  list(APPEND folders recovery)
endif()
if(CUFAULT_BUILD_PROGRAM OR CUFAULT_BUILD_CATALOGUE)
  list(APPEND folders ptx)
endif()
if(CUFAULT_BUILD_PROGRAM)
  list(APPEND folders unpack record machine intercept run overhead fuzz compare diagnose cli)
endif()
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
