// Libraries, extensions and toolkits that are missing or do not go together.

#include <cufault/errors/error_codes.hpp>

#include "symptoms.hpp"

namespace cufault::explain {
namespace {

constexpr const char* not_loaded =
    "cannot open shared object file|is not found or cannot be loaded|not found in the system path|"
    "dll not found|=> not found";

/// Not NCCL's plug-ins, such as libnccl-net.so, which are optional.
constexpr std::string_view cuda_library =
    R"(((?:lib(?:cu(?:dart|blas|dnn|fft|rand|solver|sparse|pti|file|tensor|dss)|npp|)"
    R"(nv(?:rtc|JitLink|infer|onnxparser|jpeg|ToolsExt|shmem))[\w-]{0,40}|libnccl))"
    R"(\.so(?:\.\d{1,4}){0,4}|\b(?:cudart|cublas|cudnn|cufft|nvrtc|nvinfer)\w{0,40}\.dll))"
    R"((?:: ?cannot| is not found|\S{0,8} not found| => not))";

constexpr Advice library_is_missing{
    "{} cannot be loaded",
    "The package was built for the major version in the name {}, which is not installed or not on "
    "the library path. Another major version cannot replace it.",
    "Install that library, or the build of the package that is for your CUDA version. If it is "
    "installed, as under site-packages/nvidia, add its folder to LD_LIBRARY_PATH. Do not link "
    "another version under its name."};

constexpr Advice built_without_cuda{
    "a package was built without CUDA",
    "The package that provides this operation is a build for CPUs, or was compiled where it found "
    "no CUDA toolkit.",
    "Install its CUDA build, from the same index and for the same CUDA version as the framework. "
    "To compile it on a machine without a GPU, set CUDA_HOME and FORCE_CUDA=1."};

}  // namespace

std::vector<Symptom> installation_symptoms() {
  using enum CausedBy;
  return {
      {.phrases = not_loaded,
       .pattern = R"((lib(?:nvidia-[\w-]{1,20}|nvcuvid)\.so\.1|libcuda\.so): ?cannot)",
       .advice = {"the driver's {} is missing",
                  "This library comes with the driver, not the toolkit. The driver is not fully "
                  "installed, or the container was started without its GPU.",
                  "Check that nvidia-smi works on the host. Start the container with --gpus, and "
                  "with NVIDIA_DRIVER_CAPABILITIES=all if it uses video."},
       .topic = Topic::driver,
       .caused_by = gpu_failure},
      {.phrases = not_loaded,
       .pattern = cuda_library,
       .advice = library_is_missing,
       .topic = Topic::library},
      {.phrases = "Could not locate cu|Could not load library cu|Unable to load any of {",
       .pattern = R"((?:locate |library |\{)(cu\w{1,40}\.dll|libcu\w{1,40}\.so[.\d]{0,12}))",
       .advice = library_is_missing,
       .topic = Topic::library},
      {.phrases = not_loaded,
       .pattern = R"(lib(?:torch_cuda\w*|c10_cuda)\.so: ?cannot)",
       .advice = {"an extension was built for another PyTorch",
                  "The extension needs a CUDA library of PyTorch's that this PyTorch lacks: it is "
                  "a build for CPUs, or another version.",
                  "Install a CUDA build of PyTorch, and the extension that was built for it."},
       .topic = Topic::library},
      {.phrases = "Loaded runtime CuDNN library|cuDNN version incompatibility: PyTorch|"
                  "cuDNN version mismatch: PyTorch|The cuDNN that is installed must be at least",
       .advice = {"the wrong version of cuDNN was loaded",
                  "The cuDNN that the process loaded is older than the one that the framework was "
                  "built with, or of another major version.",
                  "Take the other cuDNN off LD_LIBRARY_PATH, so that the framework finds its own, "
                  "or install the version that the line names. Two frameworks in one environment "
                  "can each pin a different one."},
       .topic = Topic::library},
      {.phrases = "The copy of CUDA that is installed must be at least as new|"
                  "Outdated CUDA installation found|Outdated cuBLAS installation found|"
                  "Outdated cuDNN installation found|Outdated cuSOLVER installation found|"
                  "which is older. The copy of",
       .advice = {"a CUDA library is older than JAX needs",
                  "The library that the process loaded is older than the version that JAX was "
                  "built against.",
                  "Unset LD_LIBRARY_PATH, so that JAX finds the libraries of its own wheels, or "
                  "upgrade the library."},
       .topic = Topic::library},
      {.phrases = "undefined symbol: __nvJitLink|undefined symbol: nccl|undefined symbol: cublas|"
                  "undefined symbol: cudnn|undefined symbol: _ZN5cudnn|undefined symbol: cuda|"
                  "undefined symbol: __cuda|undefined symbol: cusparse|undefined symbol: cupti|"
                  "undefined symbol: nvrtc|version libcudnn|version libcublas|version libcudart|"
                  "version libnvJitLink|version `libcublas|version `libcudart|version `libcudnn|"
                  "Cannot load symbol cudnn|Cannot load symbol cublas",
       .pattern = "undefined symbol|not defined in file|' not found|Cannot load symbol",
       .advice = {"CUDA libraries of different versions are mixed",
                  "One library needs a symbol that the loaded version of another lacks. An older "
                  "copy, from the system's toolkit or another package, was found first.",
                  "See which copies are loaded with LD_DEBUG=libs. Take the older one off "
                  "LD_LIBRARY_PATH, or reinstall the framework in a fresh environment."},
       .topic = Topic::library},
      {.phrases = "undefined symbol: cu",
       .pattern = R"(undefined symbol: (cu[A-Z]\w{0,60}))",
       .advice = {"the driver lacks a function",
                  "The program needs {}, which the libcuda that it loaded does not have. The "
                  "driver is too old, or the program was not linked with -lcuda.",
                  "Run `cufault doctor`, which shows the libcuda that is loaded and its version."},
       .topic = Topic::library},
      {.phrases = "undefined symbol: _Z",
       .pattern = R"(undefined symbol: _Z[A-Z]{0,4}(?:3c10|2at|5torch|6caffe2|4c10d|10tensorflow))",
       .advice = {"an extension was built for another version of its framework",
                  "The extension was built against another version of PyTorch or TensorFlow, or "
                  "with another C++ ABI, so the symbol that it needs has a different name.",
                  "Install the extension's build for exactly this framework version, CUDA version "
                  "and ABI. Or compile it here: pip install --no-build-isolation --no-cache-dir "
                  "--no-binary NAME NAME."},
       .topic = Topic::library},
      {.phrases = "DLL load failed while importing|version `GLIBCXX_|version `CXXABI_",
       .pattern = R"(importing \w*(?:cuda|CUDA)|required by \S*(?i:cuda|torch|flash_attn))",
       .advice = {"an extension does not suit the libraries that it found",
                  "The extension was built against another version of PyTorch or CUDA, or against "
                  "a newer C++ runtime than the process loaded, such as conda's.",
                  "Install the build for this PyTorch and CUDA version. If the line names GLIBCXX "
                  "or CXXABI, upgrade the libstdc++ that it names."},
       .topic = Topic::library},
      {.phrases = "operator torchvision::nms does not exist|No such operator torchvision::|"
                  "Couldn't load custom C++ ops|were compiled with different CUDA versions|"
                  "were compiled with different CUDA major versions|xFormers can't load C++/CUDA",
       .advice = {"a package was built for another PyTorch",
                  "The package, such as torchvision, was built for a different version of PyTorch "
                  "or of CUDA than the installed one.",
                  "Reinstall it together with PyTorch, in one command and from the same index."},
       .topic = Topic::library,
       .caused_by = gpu_failure},
      {.phrases = "with arguments from the 'CUDA' backend",
       .pattern = R"(Could not run '(?:aten|quantized)::(\w{1,60}))",
       .advice =
           {"PyTorch cannot run {} on the GPU",
            "This PyTorch is a build without CUDA, or the operator is only for CPUs, as most "
            "quantized ones are.",
            "Check torch.version.cuda. If it is set, move this operator's inputs to the CPU."}},
      {.phrases = "with arguments from the 'CUDA' backend|Not compiled with GPU support|"
                  "Not compiled with CUDA support|implementation for device cuda|"
                  "The library is compiled without CUDA support|"
                  "package was not compiled with CUDA support|"
                  "bitsandbytes was compiled without GPU support|"
                  "libbitsandbytes_cpu.so: undefined symbol|"
                  "but a CUDA-enabled jaxlib is not installed",
       .advice = built_without_cuda},
      {.phrases = "Torch not compiled with CUDA enabled",
       .advice = {"PyTorch was built without CUDA", "The installed package is the one for CPUs.",
                  "Install a CUDA build of PyTorch. Installing the toolkit beside this one changes "
                  "nothing."}},
      {.phrases = "is not compatible with the current PyTorch installation",
       .code = error_code::no_kernel_image},
      {.phrases = "mismatches the version that was used to compile",
       .pattern = "detected CUDA version",
       .advice = {"nvcc and PyTorch are of different CUDA versions",
                  "An extension must be built with a toolkit of the same major version as "
                  "PyTorch's.",
                  "Point CUDA_HOME at a toolkit of torch.version.cuda, or install the PyTorch "
                  "that is for this toolkit."}},
      {.phrases = "CUDA_HOME environment variable is not set",
       .advice = {"there is no CUDA toolkit to build with",
                  "An extension is being compiled, and nvcc was not found. A framework's wheels do "
                  "not include it.",
                  "Install the toolkit of the framework's CUDA version and set CUDA_HOME, or use "
                  "an image whose name ends in devel."}},
      {.phrases = "nvcc fatal : Unsupported gpu architecture",
       .advice = {"this nvcc does not know the architecture",
                  "The toolkit is older than the GPU, or has dropped it.",
                  "Build with a toolkit that has it. `cufault doctor` shows whether an old nvcc "
                  "comes first on the path."}},
      {.phrases = "unsupported GNU version! gcc versions later than",
       .advice =
           {"the host compiler is too new for this nvcc",
            "Each toolkit supports GCC only up to the version that the line names.",
            "Give nvcc an older compiler with -ccbin or CUDAHOSTCXX, or use a newer toolkit."}},
      {.phrases = "gzip: stdin: invalid compressed data",
       .advice = {"a damaged download",
                  "The archive is damaged. From the CUDA toolkit's or the driver's installer, this "
                  "means that the download was truncated or altered; it is not the fault of the "
                  "GPU or of gzip.",
                  "Compare the file's md5sum with the checksum that NVIDIA lists beside the "
                  "download, and download it again if they differ. Copy it in binary mode."},
       .topic = Topic::installer},
      {.phrases = "and that the installation package is not corrupt",
       .advice = {"the installer could not unpack itself",
                  "Its download is damaged, or its temporary folder is too small.",
                  "Compare the file's md5sum with the checksum that NVIDIA lists beside the "
                  "download. If they agree, give it a larger folder with --tmpdir."},
       .topic = Topic::installer,
       .caused_by = gpu_failure},
  };
}

}  // namespace cufault::explain
