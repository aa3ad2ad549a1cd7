# CTest reads this file, and runs its tests, with the file's folder as the working one.
include(../../../lib/cmake/cufault/cufault-discover.cmake)
cufault_discover_cases(../../../libexec/cufault/catalogue)
