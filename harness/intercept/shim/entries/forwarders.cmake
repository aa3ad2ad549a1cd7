# Writes the table that forwarders.cpp expands. After a sticky error the driver fails every call
# that uses the context, so the table is all of cuda.h except the calls that need no healthy one.
set(context_free_prefixes
  # The driver itself, and devices.
  cuCheckpoint cuCoredump cuDev cuDriver cuGetError cuGetExportTable cuGetProcAddress cuLogs
  cuModuleGetLoadingMode cuProfiler
  # The thread's own state, and the end of a context.
  cuCtxDetach cuCtxGetApiVersion cuCtxGetCurrent cuCtxGetDevice cuCtxGetId cuCtxPopCurrent
  cuCtxPushCurrent cuCtxSetCurrent cuThreadExchange
  # Objects that belong to no context.
  cuKernelGetLibrary cuKernelGetName cuKernelGetParam cuLibraryEnumerate cuLibraryGetKernel
  cuMemAddress cuMemGetAllocation cuMemRelease cuMemUnmap cuPointerGet cuUserObject
)

find_file(cuda_header cuda.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
file(STRINGS "${cuda_header}" lines REGEX "(^|CUDAAPI )cu[A-Z]|^ *# *define +cu[A-Z]")
string(REPLACE ";" " " lines "${lines}")
string(REGEX REPLACE "PTSZ\\(([A-Za-z0-9_]+)" " \\1 \\1_ptsz" lines "${lines}")
string(REGEX REPLACE "PTDS\\(([A-Za-z0-9_]+)" " \\1 \\1_ptds" lines "${lines}")
string(REGEX MATCHALL " cu[A-Z][A-Za-z0-9_]*" names "${lines}")
list(TRANSFORM names STRIP)
list(REMOVE_DUPLICATES names)
list(JOIN context_free_prefixes "|" context_free)
list(FILTER names EXCLUDE REGEX "^(${context_free})")

list(JOIN context_free_prefixes "\", \"" quoted)
list(JOIN names ") X(" calls)
file(CONFIGURE OUTPUT generated/driver_functions.inc CONTENT [[
#define CUFAULT_CONTEXT_FREE_PREFIXES "@quoted@"
#define CUFAULT_FOR_EACH_CONTEXT_FUNCTION(X) X(@calls@)
]] @ONLY)
