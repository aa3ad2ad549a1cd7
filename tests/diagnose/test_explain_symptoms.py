"""The messages of libraries, frameworks, containers and tools, and their harmless neighbours."""

# Lines of logs are kept whole.
# ruff: noqa: E501

import textwrap

import pytest
from explaining import ILLEGAL, findings, only, xid_line
from real_logs import names_of

MISSING = "cannot open shared object file: No such file or directory"
NO_HANDLE = "E cuda_dnn.cc:41] Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR\n"
OLD_CUDNN = "E dnn.cc:7] Loaded runtime CuDNN library: 8.2.4 but source was compiled with: 8.9.6.\n"
NO_CONVOLUTION = (
    "Failed to get convolution algorithm. This is probably because cuDNN failed to initialize\n"
)
LEGACY = (
    "NVRM: The NVIDIA Tesla P40 GPU installed in this system is\n"
    "NVRM:  supported through the NVIDIA 580.xx Legacy drivers. Please\n"
    "NVRM:  information.  The 595.10 NVIDIA driver will ignore\n"
    "NVRM:  this GPU.  Continuing probe...\n"
)
FABRIC_VERSION = "nv-fabricmanager[9]: fabric manager NVIDIA GPU driver interface version 550.54.15 don't match with driver version 550.90.07.\n"

# Words of the title, and lines that must lead to it.
MESSAGES = {
    "libcudnn_ops.so.9 cannot be loaded": [
        f"ImportError: libcudnn_ops.so.9: {MISSING}",
        f"Could not load library libcudnn_ops.so.9. Error: libcudnn_ops.so.9: {MISSING}",
        "Unable to load any of {libcudnn_ops.so.9, libcudnn_ops.so}",
    ],
    "libcublas.so.12 cannot be loaded": [
        "RuntimeError: Library libcublas.so.12 is not found or cannot be loaded",
        f"Failed to load library libonnxruntime_providers_cuda.so with error: libcublas.so.12: {MISSING}",
        "\tlibcublas.so.12 => not found",
    ],
    "libcudart.so.11.0 cannot": [
        f"W Could not load dynamic library 'libcudart.so.11.0'; dlerror: libcudart.so.11.0: {MISSING}"
    ],
    "libnccl.so.2 cannot": [f"ImportError: libnccl.so.2: {MISSING}"],
    "libnvinfer.so.10 cannot": [f"./serve: error while loading shared libraries: libnvinfer.so.10: {MISSING}"],
    "cudnn_ops_infer64_8.dll cannot": ["Could not locate cudnn_ops_infer64_8.dll. Please make sure it is in your library path!"],
    "libnvidia-ml.so.1 is missing": [f"libnvidia-ml.so.1: {MISSING}"],
    "wrong version of cuDNN": [
        OLD_CUDNN,
        "RuntimeError: cuDNN version incompatibility: PyTorch was compiled  against (9, 8, 0) but found runtime version (9, 1, 0).",
    ],
    "different versions are mixed": [
        "ImportError: libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version libnvJitLink.so.12",
        "ImportError: libtorch_cuda.so: undefined symbol: ncclCommRegister",
        "libcublas.so.11: symbol cublasLtGetStatusString version libcublasLt.so.11 not defined in file libcublasLt.so.11",
    ],
    "libcuda.so is missing": [f"Could not load library libcudnn_cnn.so.9. Error: libcuda.so: {MISSING}"],
    "does not suit the libraries": [
        "ImportError: DLL load failed while importing flash_attn_2_cuda: The specified procedure could not be found.",
        "ImportError: libstdc++.so.6: version `GLIBCXX_3.4.32' not found (required by /c/torch_extensions/adam.so)",
    ],
    "vLLM": ["ValueError: No available memory for the cache blocks. Try increasing"],
    "refused a call": ["[TRT] [E] enqueueV3: Error Code 3: API Usage Error (Parameter check failed, condition: x)"],
    "TensorRT kernel": ["[TRT] [E] 1: Error Code 1: Cask (Cask convolution execution)"],
    "waited in vain": ["[3] is setting up NCCL communicator and retrieving ncclUniqueId from [0] via c10d"],
    "system not yet initialized": ["Error 802: system not yet initialized"],
    "driver lacks a function": ["ImportError: _C.abi3.so: undefined symbol: cuTensorMapEncodeTiled"],
    "another version of its framework": [
        "ImportError: scan_cuda.so: undefined symbol: _ZN3c105ErrorC2ENS_14SourceLocationESs",
        "OSError: _scatter_cuda.so: undefined symbol: _ZN5torch3jit17parseSchemaOrNameERKSs",
        "ImportError: _ext.so: undefined symbol: _ZNK2at6Tensor7is_cudaEv",
    ],
    "built for another PyTorch": [
        f"ImportError: libtorch_cuda_cu.so: {MISSING}",
        "RuntimeError: operator torchvision::nms does not exist",
    ],
    "a package was built without CUDA": [
        "NotImplementedError: Could not run 'torchvision::roi_align' with arguments from the 'CUDA' backend.",
        "RuntimeError: nms_impl: implementation for device cuda:0 not found.",
        "RuntimeError: Not compiled with GPU support",
    ],
    "cannot run linear on the GPU": ["Could not run 'quantized::linear' with arguments from the 'CUDA' backend."],
    "nvcc and PyTorch": ["The detected CUDA version (11.8) mismatches the version that was used to compile\nPyTorch (12.4)."],
    "could not create its handle": [
        NO_HANDLE,
        "failed to create cublas handle: CUBLAS_STATUS_NOT_INITIALIZED",
        "CUDNN failure 4: CUDNN_STATUS_INTERNAL_ERROR ; GPU=0 ; line=181 ; expr=cudnnCreate(&handle);",
        "cusolver error: CUSOLVER_STATUS_INTERNAL_ERROR, when calling `cusolverDnCreate(handle)`",
    ],
    "different devices": ["Expected all tensors to be on the same device, but found at least two devices, cuda:1 and cpu!"],
    "not on the current GPU": ["ValueError: Pointer argument (at 3) cannot be accessed from Triton (cpu tensor?)"],
    "fp8": ["type fp8e4nv not supported in this architecture. The supported fp8 dtypes are ('fp8e5',)"],
    "ptxas does not know": ["ptxas fatal   : Value 'sm_121a' is not defined for option 'gpu-name'"],
    "no C compiler": ["RuntimeError: Failed to find C compiler. Please specify via CC environment variable."],
    "for linking": ["/usr/bin/ld: cannot find -lcuda: No such file or directory"],
    "engine is for another GPU": ["[E] 6: The engine plan file is generated on an incompatible device, expecting compute 9.0 got compute 8.6"],
    "another version of TensorRT": ["Serialization assertion stdVersionRead == kVERSION failed.Version tag does not match."],
    "not an engine": ["Error Code 1: Serialization (Serialization assertion plan->header.magicTag == kTAG failed.)"],
    "plug-in": ["[TRT] [E] getPluginCreator could not find plugin: Warp version: 1"],
    "outside the engine's profile": ["Set dimension [9,3] for tensor x does not satisfy any optimization profiles."],
    "arena is out of memory": [
        "BFCArena::AllocateRawInternal(size_t) Failed to allocate memory for requested buffer of size 4096",
        "BFCArena::AllocateRawInternal(size_t) Available memory of 0 is smaller than requested bytes of 4096",
    ],
    "ONNX Runtime was built without CUDA": ["Specified provider 'CUDAExecutionProvider' is not in available provider names."],
    "could not start its GPU provider": ['LoadLibrary failed with error 126 "" when trying to load "onnxruntime_providers_cuda.dll"'],
    "same GPU": ["n1:7:7 [0] init.cc:9 NCCL WARN Duplicate GPU detected : rank 4 and rank 0 both on CUDA device 1000"],
    "NCCL ran out of shared memory": ["NCCL WARN Error while creating shared memory segment /dev/shm/nccl-a1 (size 64)"],
    "no network interface": ["bootstrap.cc:9 NCCL WARN Bootstrap : no socket interface found"],
    "could not connect": ["NCCL WARN socketStartConnect: Connect to 172.17.0.1<4000> failed : Software caused connection abort"],
    "InfiniBand": ["NCCL WARN NET/IB : Got completion from peer 10.0.0.2<4000> with status=12 opcode=0 len=0 vendor err 129"],
    "register memory": ["NCCL WARN Call to ibv_reg_mr_iova2 failed with error Cannot allocate memory"],
    "DataLoader": ["ERROR: Unexpected bus error encountered in worker. This might be caused by insufficient shared memory (shm)."],
    "lost access to its GPU": ["Failed to initialize NVML: Unknown Error"],
    "needs a newer driver": ["nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.8, please update"],
    "no NVIDIA runtime": ['Error response from daemon: could not select device driver "" with capabilities: [[gpu]].'],
    "CDI": ["Error: setting up CDI devices: unresolvable CDI devices nvidia.com/gpu=all"],
    "the host lacks": ["nvidia-container-cli: device error: 3: unknown device: unknown"],
    "put into the container": ["nvidia-container-cli: mount error: file creation failed: libnvidia-ml.so.1: file exists"],
    "not of the driver's version": [FABRIC_VERSION],
    "found no NVSwitch": ["request to query NVSwitch device information from NVSwitch driver failed with error:WARNING Nothing to do"],
    "does not support this GPU": ["NVRM: installed in this system is not supported by open\nNVRM: nvidia.ko because"],
    "needs the open kernel module": ["NVRM: installed in this system requires use of the NVIDIA open kernel modules."],
    "Secure Boot": ["modprobe: ERROR: could not insert 'nvidia': Key was rejected by service"],
}  # fmt: skip

HARMLESS = [
    f"n1:7:7 [0] NCCL INFO NET/Plugin : Plugin load (libnccl-net.so) returned 2 : libnccl-net.so: {MISSING}",
    f"NET/Plugin: libnccl-tuner.so: {MISSING}",
    "n1:7:9 [0] NCCL INFO socketPollConnect: connect returned Connection refused, retrying (1/34)",
    "n1:7:9 [0] NCCL INFO Channel 00 : 0[0] -> 1[1] via SHM/direct/direct",
    "n1:7:9 [0] NCCL INFO NET/IB : No device found.",
    "ProcessGroupNCCL initialization options: size: 8, TIMEOUT(ms): 600000",
    "[PG 0 Rank 1] status: last enqueued NCCL work: 9, last completed NCCL work: 9",
    f"W Could not load dynamic library 'libnvinfer_plugin.so.7'; dlerror: libnvinfer_plugin.so.7: {MISSING}",
    "I Successfully opened dynamic library libcudart.so.11.0",
    "I Loaded cuDNN version 8907",
    "E Unable to register cuDNN factory: Attempting to register factory for plugin cuDNN when one has already been registered",
    "UserWarning: Failed to load image Python extension: 'image.so: undefined symbol: _ZN3c1017RegisterOperatorsD1Ev'",
    f"ImportError: libGL.so.1: {MISSING}",
    f"loaded libcudart.so.12: ok\nlibGL.so.1: {MISSING}",
    "app: libstdc++.so.6: version `GLIBCXX_3.4.32' not found (required by app)",
    "Could not locate cupsd.conf",
    f"error while loading shared libraries: libcurl.so.4: {MISSING}",
    "ImportError: fast.so: undefined symbol: _ZN5boost6system15system_categoryEv",
    "ImportError: net.so: undefined symbol: curl_easy_init",
    "\tlibcudart.so.12 => /usr/local/cuda/lib64/libcudart.so.12 (0x7f00)",
    "[TRT] [W] Using an engine plan file across different models of devices is not recommended",
    "[TRT] [W] Skipping tactic 3 due to exception Cuda Runtime (out of memory)",
    "Exception out of resource: shared memory, Required: 131072, Hardware limit: 101376. Ignoring this choice.",
    "UserWarning: Specified provider 'CoreMLExecutionProvider' is not in available provider names.",
    "[W:onnxruntime:] Some nodes were not assigned to the preferred execution providers",
    "Could not run 'aten::empty' with arguments from the 'SparseCPU' backend. Available for: [CPU, CUDA]",
    "systemd[1]: Started NVIDIA fabric manager service.",
    "nv-fabricmanager[9]: Successfully configured all the available NVSwitches to route GPU NVLink traffic.",
    "modprobe: ERROR: could not insert 'vboxdrv': Key was rejected by service",
    "nvidia: module verification failed: signature and/or required key missing - tainting kernel",
    "NVRM: loading NVIDIA UNIX x86_64 Kernel Module  580.65.06",
    "ssh: Connection closed by remote peer",
    "tar: invalid usage",
    "[rank0] Assertion `n > 0' failed.",
    "export CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1",
    "[Switching focus to CUDA kernel 0, grid 1, block (0,0,0), thread (0,0,0), device 0, sm 0]",
    "SXid errors: none",
]


@pytest.mark.parametrize(
    ("words", "line"), [(words, line) for words, lines in MESSAGES.items() for line in lines]
)
def test_a_message_leads_to_its_cause(words, line):
    finding = only(line)
    assert words in finding["title"]
    assert "{}" not in finding["cause"] + finding["remedy"]


@pytest.mark.parametrize("width", range(20, 70, 7))
@pytest.mark.parametrize(
    "line",
    [
        f"ImportError: while loading the model: libcudnn_ops.so.9: {MISSING}",
        "ImportError: /opt/env/scan_cuda.so: undefined symbol: _ZN3c104cuda9SetDeviceEi",
    ],
)
def test_a_message_may_be_wrapped(line, width):
    cut = "\n".join(line[at : at + width] for at in range(0, len(line), width))
    boxed = "".join(f"│ {part:<{width}} │\n" for part in textwrap.wrap(line, width + 15))
    assert only(cut)["title"] == only(boxed)["title"] == only(line)["title"]


@pytest.mark.parametrize("line", HARMLESS)
def test_a_harmless_line_is_no_finding(line):
    assert findings(line) == []


@pytest.mark.parametrize(
    ("log", "words"),
    [
        (NO_CONVOLUTION + NO_HANDLE, "could not create its handle"),
        (OLD_CUDNN + NO_HANDLE + NO_CONVOLUTION, "wrong version of cuDNN"),
        (ILLEGAL + NO_HANDLE, "illegal memory access"),
        (f"libcudnn.so.9: {MISSING}\nFailed to create CUDAExecutionProvider.", "libcudnn.so.9"),
        ("Engine deserialization failed.\nVersion tag does not match.", "another version"),
        ("ncclSystemError: System call failed\nfailed to extend /dev/shm/nccl-a1", "shared memory"),
        ("NCCL error: invalid usage\nDuplicate GPU detected : rank 1", "same GPU"),
        (LEGACY + "NVRM: No NVIDIA GPU found.\nNo CUDA GPUs are available", "too new for this GPU"),
        ("nvidia-container-cli: initialization error: nvml error: driver/library version mismatch", "driver combination"),
        (f"nvidia-container-cli: initialization error: load library failed: libnvidia-ml.so.1: {MISSING}", "is missing"),
        ("Failed to initialize NVML: Unknown Error\nNo CUDA GPUs are available", "lost access"),
        (xid_line(79) + "Failed to initialize NVML: Unknown Error", "fallen off the bus"),
        (FABRIC_VERSION + "nvidia-fabricmanager.service: Failed with result 'exit-code'.\nCUDA error 802", "driver's version"),
    ],
)  # fmt: skip
def test_the_specific_message_is_the_cause_of_the_vague_ones(log, words):
    cause, *rest = findings(log)
    assert words in cause["title"]
    assert {each["echo_of"] for each in rest} == {0}


def test_a_handle_that_could_not_be_made_blames_no_kernel():
    finding = only(NO_HANDLE)
    assert finding["status"] == "CUDNN_STATUS_INTERNAL_ERROR"
    assert "free memory" in finding["cause"]
    assert "growth" in finding["remedy"]
    assert "earlier kernel" not in finding["cause"]


def test_a_dropped_gpu_leads_to_its_last_branch():
    assert "branch 580" in findings(LEGACY)[0]["remedy"]


def test_each_missing_library_is_named():
    found = findings(f"libcufft.so.11: {MISSING}\nlibnvrtc.so.12: {MISSING}\n")
    assert [each["title"].split()[0] for each in found] == ["libcufft.so.11", "libnvrtc.so.12"]


@pytest.mark.parametrize(
    ("code", "words"),
    [(700, "another GPU"), (400, "another context"), (715, "tensor map"), (803, "initramfs")],
)
def test_a_code_has_its_less_obvious_causes(code, words):
    finding = only(b"", code)
    assert words in finding["cause"] + finding["remedy"]


@pytest.mark.parametrize(("uptime", "notes"), [("9.000001", 1), ("90000.000001", 0)])
def test_a_mismatch_right_after_the_boot_needs_no_other_reboot(uptime, notes):
    finding = only(f"[{uptime}] NVRM: API mismatch: the client has the version 580.65.06, but")
    assert (finding["code"], len(finding["notes"])) == (803, notes)


@pytest.mark.parametrize(
    ("log", "code", "source"),
    [
        (
            "CUDA Exception: Warp Out-of-range Address\n#0  blur<<<(4,1,1),(32,1,1)>>> (a=0x0) at blur.cu:12\n",
            700,
            ("blur", "blur.cu", 12),
        ),
        (
            "CUDA Exception: Warp Illegal Address\nThe exception was triggered at PC 0x5a0 (scan.cu:8)\n#0  0x00005b0 in scan () at scan.cu:9\n",
            700,
            ("scan", "scan.cu", 8),
        ),
        (
            'Thread 1 "a" received signal CUDA_EXCEPTION_6, Warp Misaligned Address.\n0x00005b0 in sum(int*)<<<(1,1,1),(1,1,1)>>> ()\n',
            716,
            ("sum(int*)", None, None),
        ),
        (
            "[10:00:00.000001] coredump: Detected an exception of type CUDBG_EXCEPTION_WARP_ILLEGAL_INSTRUCTION (4)\n[10:00:00.000002] coredump:   #0\t0x7f00\t_Z4fillPi\n",
            715,
            ("fill(int*)", None, None),
        ),
        ("CUDA Exception: Warp Invalid PC", 718, None),
        ("CUDA Exception: Warp Assert", 710, None),
        ("CUDA Exception: Warp Stack Canary", 719, None),
        ("CUDA exception: device-side assert triggered", 710, None),
    ],
)  # fmt: skip
def test_a_debuggers_exception_has_its_code_and_place(log, code, source):
    finding = only(log)
    assert finding["code"] == code
    assert finding["source"] == (
        source and dict(zip(("kernel", "file", "line"), source, strict=True))
    )


def sxid_lines(number, words):
    start = f"nvidia-nvswitch2: SXid (PCI:0000:86:00.0): {number}"
    return f"{start}, {words}\n{start}, Severity 1 Engine instance 30\n{start}, Data {{0x10}}\n"


@pytest.mark.parametrize(
    ("log", "sxid", "must_restart"),
    [
        (sxid_lines(20034, "Fatal, Link 30 LTSSM Fault Up"), 20034, True),
        (sxid_lines(22013, "Non-fatal, Link 4 Minion Link DLREQ interrupt"), 22013, False),
        (sxid_lines(12028, "Non-fatal, Link 4 egress non-posted PRIV error"), 12028, True),
        (sxid_lines(20034, "Fatal").split("\n", 1)[1], 20034, True),
        ("[ERROR] [tid 8] detected NVSwitch fatal error 24007 on fid 0", 24007, True),
        ("[ERROR] [tid 8] detected NVSwitch non-fatal error 11012 on fid 0", 11012, False),
    ],
)
def test_an_sxid_says_whether_work_can_go_on(log, sxid, must_restart):
    finding = only(log)
    assert (finding["sxid"], finding["xid"], finding["count"]) == (sxid, None, 1)
    assert (finding["points_at"], finding["must_restart"]) == ("hardware", must_restart)


def test_an_sxid_can_be_looked_up():
    assert "corrected" in only(b"", "sxid", "11012")["title"]


@pytest.mark.parametrize(
    ("words", "causes"), [("Fatal", [None, 0, 0]), ("Non-fatal", [None, None, 1])]
)
def test_only_a_fatal_sxid_is_the_cause_of_the_gpus_errors(words, causes):
    found = findings(sxid_lines(20034, f"{words}, Link 3") + xid_line(74) + "CUDA error 719")
    assert names_of(found)[1:] == [74, "cudaErrorLaunchFailure"]
    assert [each["echo_of"] for each in found] == causes
