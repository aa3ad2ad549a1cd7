cufault_add_library(unpack gzip.cpp reader.cpp unpack.cpp)
target_link_libraries(cufault_unpack PUBLIC cufault::system PRIVATE cufault_libarchive cufault_zlib)
