# cmake -DSTEM=name -P embed-kernels.cmake turns name.fatbin and name.ptx into name_images.cpp.

file(READ ${STEM}.ptx ptx)
# nvcc writes its own PTX version, which any driver older than the toolkit refuses. The shim must
# work with whichever driver and GPU the user's program does.
string(REGEX REPLACE "\n\\.version [^\n]*" "\n.version 6.0" ptx "${ptx}")
string(REGEX REPLACE "\n\\.target [^\n]*" "\n.target sm_50" ptx "${ptx}")
file(WRITE ${STEM}.ptx "${ptx}")
file(READ ${STEM}.fatbin fatbin HEX)
string(REGEX REPLACE ".." "0x\\0," fatbin "${fatbin}")
file(WRITE ${STEM}_images.cpp "#include <cufault/shim/kernel_images.hpp>
namespace cufault::shim {
alignas(8) const unsigned char fatbin[] = {${fatbin}};
extern const KernelImages ${STEM}{fatbin, R\"ptx(${ptx})ptx\"};
}
")
