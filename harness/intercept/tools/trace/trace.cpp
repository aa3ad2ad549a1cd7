#include <algorithm>
#include <cerrno>
#include <system_error>

#include <cufault/base/number.hpp>
#include <cufault/base/scramble.hpp>
#include <cufault/trace/trace.hpp>

namespace cufault {
namespace {

bool read_entry(std::istream& file, TraceEntry& entry) {
  return !file.read(reinterpret_cast<char*>(&entry), sizeof entry).fail() && entry.site != 0;
}

}  // namespace

std::uint64_t content_of(const TraceEntry& entry) { return scramble(entry.digest, entry.bytes); }

std::vector<std::filesystem::path> numbered_files(const std::filesystem::path& folder,
                                                  std::string_view prefix) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    if (file.filename().string().starts_with(prefix)) {
      files.push_back(file);
    }
  }
  std::ranges::sort(files, {}, [&](const std::filesystem::path& file) {
    return parse_number<std::uint64_t>(file.filename().string().substr(prefix.size()));
  });
  return files;
}

Trace::Trace() : folder_(std::make_unique<ScratchFolder>()), file_(folder_->path() / "entries") {}

Trace::Trace(const ShimLog& log, const std::filesystem::path& folder) : Trace() {
  read_sites(log);
  for (const std::filesystem::path& path : numbered_files(folder, TraceEntry::file_prefix)) {
    std::ifstream file(path);
    for (TraceEntry entry; read_entry(file, entry);) {
      add(entry);
    }
    std::filesystem::remove(path);
  }
}

void Trace::read_sites(const ShimLog& log) {
  for (const TraceSite& site : log.all<TraceSite>()) {
    add_site(site);
  }
}

void Trace::add_site(const TraceSite& site) { sites_[site.number] = site; }

void Trace::add(const TraceEntry& entry) {
  SiteSummary& summary = summaries_[entry.site];
  if (entry.is_first) {
    summary.thread = summary.operations == 0 || summary.thread == entry.thread ? entry.thread : 0;
    ++summary.operations;
    ++operations_;
  }
  if (entry.has_changed) {
    summary.contents += content_of(entry);
    summary.sequence += scramble(content_of(entry), entry.occurrence);
    ++changes_;
    results_ += entry.is_on_host ? 1 : 0;
    downloads_ += entry.buffer == 0 ? 1 : 0;
  }
  ++entries_;
  file_.write(reinterpret_cast<const char*>(&entry), sizeof entry);
}

void Trace::for_each(const std::function<void(const TraceOperation&)>& visit) const {
  if (!file_.flush()) {
    throw std::system_error(ENOSPC, std::generic_category(), folder_->path());
  }
  std::ifstream file(folder_->path() / "entries");
  std::vector<TraceEntry> entries;
  TraceOperation operation;
  const auto finish_operation = [&] {
    if (!entries.empty()) {
      operation.entries = entries;
      visit(operation);
      operation = {operation.index + 1, operation.first_entry + entries.size()};
      entries.clear();
    }
  };
  for (TraceEntry entry; read_entry(file, entry); entries.push_back(entry)) {
    if (entry.is_first) {
      finish_operation();
    }
  }
  finish_operation();
}

const TraceSite& Trace::site(std::uint32_t number) const {
  static const TraceSite unknown;
  const auto found = sites_.find(number);
  return found != sites_.end() ? found->second : unknown;
}

}  // namespace cufault
