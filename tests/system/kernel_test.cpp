#include <fstream>

#include <gmock/gmock.h>

#include <cufault/system/kernel.hpp>
#include <cufault/system/scratch_folder.hpp>

namespace cufault {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using testing::Optional;

std::optional<KernelModule> module_from(const char* text) {
  const ScratchFolder folder;
  std::ofstream(folder.path() / "version") << text;
  return loaded_kernel_module(folder.path() / "version");
}

TEST(KernelModule, IsReadWhetherOpenOrProprietary) {
  EXPECT_THAT(
      module_from("NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  "
                  "Release Build  (b@c)  Sun Jul 27 2025\nGCC version:  gcc version 12.2.0\n"),
      Optional(FieldsAre("580.65.06", true)));
  EXPECT_THAT(
      module_from("NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.78  Sun Apr 14 2024\n"),
      Optional(FieldsAre("550.78", false)));
  EXPECT_FALSE(module_from(""));
  EXPECT_FALSE(loaded_kernel_module("/no/such/file"));
}

TEST(KernelLog, GivesOnlyWhatCameAfterItWasOpened) {
  const ScratchFolder folder;
  std::ofstream file(folder.path() / "log");
  file << "earlier\n" << std::flush;
  const KernelLog log(folder.path() / "log");
  file << "one\ntwo\n" << std::flush;
  EXPECT_THAT(log.new_lines(), Optional(ElementsAre("one", "two")));
  EXPECT_THAT(log.new_lines(), Optional(IsEmpty()));
}

TEST(KernelLog, CanStartAtItsOldestLine) {
  const ScratchFolder folder;
  std::ofstream(folder.path() / "log") << "earlier\n";
  EXPECT_THAT(KernelLog(folder.path() / "log", KernelLog::From::oldest).new_lines(),
              Optional(ElementsAre("earlier")));
}

TEST(KernelLog, ThatCannotBeReadIsNotAnEmptyOne) {
  EXPECT_FALSE(KernelLog("/no/such/file").new_lines());
}

}  // namespace
}  // namespace cufault
