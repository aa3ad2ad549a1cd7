#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>

#include <gmock/gmock.h>

#include <cufault/model/protocol.hpp>
#include <cufault/shim/session.hpp>
#include <cufault/system/input_file.hpp>
#include <cufault/system/scratch_folder.hpp>

namespace cufault::shim::test {

inline CUresult succeed() { return CUDA_SUCCESS; }

/// A context of the fake driver, and a folder for a session to log to.
class FakeSession : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
    cuCtxSetCurrent(context);
    std::filesystem::create_directory(folder.path() / shim_file::counters);
    std::ofstream(folder.path() / shim_file::log) << protocol::hello();
  }

  void TearDown() override { cuDevicePrimaryCtxReset(0); }

  [[nodiscard]] ShimLog read_log() const {
    ShimLog log = read_shim_log(read_text(folder.path() / shim_file::log, 1));
    for (const auto& file :
         std::filesystem::directory_iterator(folder.path() / shim_file::counters)) {
      std::ifstream bytes(file.path());
      log.counter_files[file.path().filename()].assign(std::istreambuf_iterator<char>(bytes), {});
    }
    return log;
  }

  static CUfunction kernel_named(const char* symbol) {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    cuModuleLoadData(&module, "an image");
    cuModuleGetFunction(&function, module, symbol);
    return function;
  }

  static CUstream new_stream() {
    CUstream stream = nullptr;
    cuStreamCreate(&stream, 0);
    return stream;
  }

  ScratchFolder folder;
  CUcontext context = nullptr;
};

}  // namespace cufault::shim::test
