#include <fcntl.h>

#include <array>
#include <fstream>

#include <gmock/gmock.h>

#include <cufault/system/descriptor.hpp>
#include <cufault/system/input_file.hpp>
#include <cufault/system/scratch_folder.hpp>

namespace cufault {
namespace {

using namespace std::string_view_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// "a", the euro sign, and an emoji, which UTF-16 spells with a pair of units.
constexpr auto utf8 = "a\u20AC\U0001F600"sv;
constexpr auto utf16_little = "\xFF\xFE\x61\x00\xAC\x20\x3D\xD8\x00\xDE"sv;
constexpr auto utf16_big = "\xFE\xFF\x00\x61\x20\xAC\xD8\x3D\xDE\x00"sv;

class SavedFile {
 public:
  explicit SavedFile(std::string_view bytes) { std::ofstream(path()) << bytes; }
  [[nodiscard]] std::filesystem::path path() const { return folder_.path() / "input"; }

 private:
  ScratchFolder folder_;
};

/// A pipe that gives one of `pieces` to each read, and then ends.
InputFile pipe_of(const std::vector<std::string_view>& pieces) {
  std::array<int, 2> ends{};
  or_throw(pipe2(ends.data(), O_DIRECT), "pipe");
  const Descriptor reader(ends[0]);
  const Descriptor writer(ends[1]);
  for (const std::string_view piece : pieces) {
    EXPECT_TRUE(write_all(writer.get(), piece));
  }
  return InputFile("/proc/self/fd/" + std::to_string(reader.get()));
}

InputFile byte_by_byte(std::string_view bytes) {
  std::vector<std::string_view> pieces;
  for (const char& byte : bytes) {
    pieces.emplace_back(&byte, 1);
  }
  return pipe_of(pieces);
}

template <class Input>
std::string rest_of(Input& input) {
  std::string all;
  for (std::string_view piece; !(piece = input.next()).empty();) {
    all += piece;
  }
  return all;
}

std::string numbered_lines() {
  std::string text;
  for (int number = 0; number < 100'000; ++number) {
    text += std::to_string(number) + '\n';
  }
  return text;
}

TEST(InputFile, ReadsALargeFileInChunks) {
  const std::string text = numbered_lines();
  InputFile file(SavedFile(text).path());
  EXPECT_EQ(file.size(), text.size());
  const std::string first(file.next());
  EXPECT_LT(first.size(), text.size());
  EXPECT_TRUE(first + rest_of(file) == text);
  EXPECT_EQ(file.next(), "");
}

TEST(InputFile, PeeksPastAChunkWithoutConsuming) {
  const std::string text = numbered_lines();
  InputFile file(SavedFile(text).path());
  EXPECT_EQ(file.peek(4), "0\n1\n");
  EXPECT_TRUE(file.peek(300'000) == text.substr(0, 300'000));
  EXPECT_EQ(file.peek(text.size() + 1).size(), text.size());
  EXPECT_TRUE(rest_of(file) == text);
}

TEST(InputFile, PeeksAcrossTheChunksOfAPipe) {
  InputFile file = pipe_of({"ab", "c", "de", "f"});
  EXPECT_EQ(file.size(), 0);
  EXPECT_EQ(file.next(), "ab");
  EXPECT_EQ(file.peek(2), "cd");
  EXPECT_EQ(rest_of(file), "cdef");
}

TEST(InputFile, SaysWhyItCannotBeRead) {
  EXPECT_THAT([] { read_text("/no/such/file", 1); },
              ThrowsMessage<std::runtime_error>(HasSubstr("No such file")));
  EXPECT_THAT([] { read_text("/", 1); },
              ThrowsMessage<std::runtime_error>(HasSubstr("Is a directory")));
}

TEST(TextInput, GivesTheSameTextFromEachEncodingHoweverItIsSplit) {
  const std::string marked = "\xEF\xBB\xBF" + std::string(utf8);
  for (const std::string_view bytes : {utf8, std::string_view(marked), utf16_little, utf16_big}) {
    InputFile file = byte_by_byte(bytes);
    TextInput input(file);
    EXPECT_EQ(rest_of(input), utf8);
    EXPECT_FALSE(input.is_damaged());
    EXPECT_EQ(read_text(SavedFile(bytes).path(), 1), utf8);
  }
}

TEST(TextInput, IsEmptyIfTheFileIsOnlyAByteOrderMark) {
  for (const std::string_view mark : {"\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"}) {
    EXPECT_EQ(read_text(SavedFile(mark).path(), 1), "");
  }
}

TEST(TextInput, LeavesOutDamagedUtf16AndSaysSo) {
  for (const std::string_view bytes :
       {"\xFF\xFE\x61\x00\x62"sv, "\xFF\xFE\x61\x00\x3D\xD8"sv, "\xFF\xFE\x00\xDE\x61\x00"sv}) {
    InputFile file = byte_by_byte(bytes);
    TextInput input(file);
    EXPECT_EQ(rest_of(input), "a");
    EXPECT_TRUE(input.is_damaged());
    EXPECT_THAT([&] { read_text(SavedFile(bytes).path(), 1); },
                ThrowsMessage<std::runtime_error>(HasSubstr("damaged")));
  }
}

TEST(ReadText, RefusesMoreThanItsLimit) {
  const std::string mebibyte(std::size_t{1} << 20U, 'a');
  EXPECT_EQ(read_text(SavedFile(mebibyte).path(), 1).size(), mebibyte.size());
  EXPECT_THAT([&] { read_text(SavedFile(mebibyte + 'a').path(), 1); },
              ThrowsMessage<std::runtime_error>(HasSubstr("limit of 1 MiB")));
  EXPECT_THAT([] { read_text("/dev/zero", 1); },
              ThrowsMessage<std::runtime_error>(HasSubstr("limit of 1 MiB")));
}

}  // namespace
}  // namespace cufault
