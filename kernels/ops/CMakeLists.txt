cufault_add_library(ops
  arguments.cpp
  axis.cpp
  batch_norm.cu
  batch_norm_reference.cpp
  binary_cross_entropy.cu
  context.cpp
  cross_entropy.cu
  gather.cu
  gather_reference.cpp
  index_add.cu
  losses_reference.cpp
  nms.cu
  nms_reference.cpp
  tensor.cpp
  view.cpp
)
target_link_libraries(cufault_ops PUBLIC cufault::core)
cufault_use_cuda20(cufault_ops)
cufault_export(ops IN ops)

# Most of the library is near copies of a few kernels, so this makes it several times smaller.
target_compile_options(cufault_ops PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>)
