# cmake -DSTEM=name -P embed-ptx.cmake turns name.ptx into a string in name_ptx.cpp.

file(READ ${STEM}.ptx ptx)
# nvcc writes its own PTX version, which any driver older than the toolkit refuses. The shim must
# work with whichever driver and GPU the user's program does.
string(REGEX REPLACE "\n\\.version [^\n]*" "\n.version 6.0" ptx "${ptx}")
string(REGEX REPLACE "\n\\.target [^\n]*" "\n.target sm_50" ptx "${ptx}")
file(WRITE ${STEM}.ptx "${ptx}")
file(WRITE ${STEM}_ptx.cpp
  "namespace cufault::shim {\nextern const char* const ${STEM}_ptx = R\"ptx(${ptx})ptx\";\n}\n"
)
