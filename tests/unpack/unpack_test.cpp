#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include <cufault/base/text.hpp>
#include <cufault/unpack/unpack.hpp>

namespace cufault {
namespace {

using Files = std::vector<std::pair<std::string, std::string>>;
using testing::HasSubstr;

std::string written(const Files& files, int (*format)(archive*), int (*filter)(archive*)) {
  std::string bytes(1U << 20U, '\0');
  std::size_t size = 0;
  archive* const writer = archive_write_new();
  format(writer);
  filter(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  for (const auto& [name, contents] : files) {
    archive_entry* const entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, static_cast<la_int64_t>(contents.size()));
    archive_write_header(writer, entry);
    archive_write_data(writer, contents.data(), contents.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, size);
}

std::string compressed(const std::string& text, int (*filter)(archive*)) {
  return written({{"file", text}}, archive_write_set_format_raw, filter);
}

std::string gzipped(const std::string& text) {
  return compressed(text, archive_write_add_filter_gzip);
}

std::string zipped(const Files& files) {
  return written(files, archive_write_set_format_zip, archive_write_add_filter_none);
}

std::string tarred(const Files& files) {
  return written(files, archive_write_set_format_ustar, archive_write_add_filter_none);
}

/// A pipe gives a few bytes at a time, and has no size.
InputFile opened(std::string_view bytes, bool is_pipe = false) {
  return {[=]() mutable {
            const std::string_view piece = bytes.substr(0, is_pipe ? 3 : bytes.size());
            bytes.remove_prefix(piece.size());
            return piece;
          },
          is_pipe ? 0 : bytes.size()};
}

Files unpacked(std::string_view bytes, const UnpackOptions& options = {}, bool is_pipe = false) {
  InputFile file = opened(bytes, is_pipe);
  Files files;
  const auto keep = [&](const UnpackedFile& each) {
    std::string& contents = files.emplace_back(each.name, "").second;
    for (std::string_view piece; !(piece = each.bytes->next()).empty();) {
      contents += piece;
    }
  };
  unpack(file, "in", keep, options);
  return files;
}

std::string refusal(std::string_view bytes, const UnpackOptions& options = {},
                    bool is_pipe = false) try {
  unpacked(bytes, options, is_pipe);
  return "";
} catch (const UnpackError& error) {
  return concat(error.name(), ": ", error.what());
}

std::string many_lines() {
  std::string text;
  for (int number = 0; number < 2000; ++number) {
    text += concat(number * number, '\n');
  }
  return text;
}

constexpr std::array filters{archive_write_add_filter_gzip, archive_write_add_filter_bzip2,
                             archive_write_add_filter_xz, archive_write_add_filter_zstd};

TEST(Unpack, APlainFileComesAsItIs) {
  for (const std::string& text :
       {std::string(), std::string("7"), std::string("BZh is a word"), many_lines(),
        std::string(2048, '\0') + "after zeros", std::string(257, 'm') + "ustard"}) {
    EXPECT_EQ(unpacked(text), (Files{{"in", text}}));
    EXPECT_EQ(unpacked(text, {}, true), (Files{{"in", text}}));
  }
}

TEST(Unpack, ReadsEachCompressionAlsoInSeveralParts) {
  for (const auto filter : filters) {
    const std::string bytes = compressed(many_lines(), filter) + compressed("more", filter);
    EXPECT_EQ(unpacked(bytes), (Files{{"in", many_lines() + "more"}}));
    EXPECT_EQ(unpacked(bytes, {}, true), (Files{{"in", many_lines() + "more"}}));
  }
}

TEST(Unpack, VisitsTheRegularFilesOfNestedArchives) {
  const std::string wheel = zipped({{"lib/", ""}, {"lib/a", "A"}, {"lib/._a", "?"}, {"b", ""}});
  const std::string bytes = gzipped(tarred({{"./w.whl", wheel}, {"c.gz", gzipped("C")}}));
  const Files expected{{"in/w.whl/lib/a", "A"}, {"in/w.whl/b", ""}, {"in/c.gz", "C"}};
  EXPECT_EQ(unpacked(bytes), expected);
  EXPECT_EQ(unpacked(bytes, {}, true), expected);
  const auto is_gzip = [](const std::string& name) { return name.ends_with(".gz"); };
  EXPECT_EQ(unpacked(bytes, {.unpacks_member = is_gzip}),
            (Files{{"in/w.whl", wheel}, {"in/c.gz", "C"}}));
}

TEST(Unpack, ATruncatedFileIsNeverTakenForAShorterOne) {
  const Files files{{"a", many_lines()}, {"b", many_lines()}};
  std::vector<std::string> samples{zipped(files), tarred(files)};
  for (const auto filter : filters) {
    samples.push_back(compressed(many_lines(), filter));
  }
  for (const std::string& bytes : samples) {
    for (const std::size_t tenths : {1U, 3U, 7U, 9U}) {
      EXPECT_NE(refusal(bytes.substr(0, bytes.size() * tenths / 10)), "") << bytes.substr(0, 2);
    }
  }
}

TEST(Unpack, AWrongChecksumIsRefused) {
  std::string bytes = gzipped(tarred({{"a", "A"}}));
  ++bytes[bytes.size() - 8];
  EXPECT_THAT(refusal(bytes), HasSubstr("damaged"));
  bytes = zipped({{"a", many_lines()}});
  ++bytes[bytes.find("PK\7\10") + 4];
  EXPECT_THAT(refusal(bytes), HasSubstr("in/a: it cannot be unpacked"));
}

TEST(Unpack, StopsAtItsLimits) {
  const UnpackOptions small{.free_bytes = 50'000, .max_ratio = 2};
  const std::string fits(40'000, ' ');
  EXPECT_EQ(refusal(gzipped(tarred({{"a", fits}})), small), "");
  for (const std::string& bytes :
       {gzipped(fits + fits), zipped({{"a", fits}, {"b", fits}}), zipped({{"._a", fits + fits}})}) {
    EXPECT_THAT(refusal(bytes, small), HasSubstr("past the limit"));
    EXPECT_THAT(refusal(bytes, small, true), HasSubstr("past the limit"));
  }
  const std::string nested = zipped({{"a", zipped({{"b", "B"}})}});
  EXPECT_EQ(refusal(nested, {.max_depth = 2}), "");
  EXPECT_THAT(refusal(nested, {.max_depth = 1}), HasSubstr("in/a: archives are nested"));
}

TEST(Unpack, RefusesABombBeforeTheVisitorHasReadMuchOfIt) {
  const std::string bomb = gzipped(std::string(8'000'000, '1'));
  const auto reopen = [&] { return opened(bomb); };
  const UnpackOptions options{.free_bytes = 4'000'000, .max_ratio = 10, .reopen = reopen};
  std::size_t visited = 0;
  const auto count = [&](const UnpackedFile& each) {
    for (std::string_view piece; !(piece = each.bytes->next()).empty();) {
      visited += piece.size();
    }
  };
  InputFile file = opened(bomb);
  EXPECT_THAT([&] { unpack(file, "in", count, options); },
              testing::ThrowsMessage<UnpackError>(HasSubstr("past the limit")));
  EXPECT_LE(visited, options.max_ratio * bomb.size());
}

TEST(Unpack, AFileThatGrowsFastButFitsIsVisitedOnceAndWhole) {
  const std::string mask(1'000'000, '1');
  const std::string bytes = zipped({{"a", mask}, {"b", mask}});
  int reopened = 0;
  const auto reopen = [&] {
    ++reopened;
    return opened(bytes);
  };
  const Files expected{{"in/a", mask}, {"in/b", mask}};
  EXPECT_TRUE(unpacked(bytes, {.reopen = reopen}) == expected);
  EXPECT_TRUE(unpacked(bytes, {.reopen = reopen}, true) == expected);
  EXPECT_EQ(reopened, 1) << "a pipe cannot be read twice";
}

}  // namespace
}  // namespace cufault
