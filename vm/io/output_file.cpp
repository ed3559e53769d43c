#include "vm/io/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstdio>
#include <random>
#include <tuple>

namespace cnum::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOwnDescriptors = "/proc/self/fd";
constexpr mode_t kNewFileMode = 0666;  // Less the umask.

fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

bool names_own_descriptor(const fs::path& file) {
  std::error_code ignored;
  return fs::is_symlink(file, ignored) && fs::equivalent(folder_of(file), kOwnDescriptors, ignored);
}

// Unlike fs::canonical, this follows a link to a file that is yet to be made, and stops at /proc/self/fd/N.
fs::path follow_links(fs::path file) {
  constexpr int kMaxLinks = 40;  // As in Linux.
  for (int links = 0; links <= kMaxLinks; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(file, not_a_link);
    if (not_a_link || names_own_descriptor(file)) return file;
    file = folder_of(file) / next;
  }
  throw_system_error(ELOOP);
}

fs::path draft_name_beside(const fs::path& file) { return folder_of(file) / random_draft_name(); }

}  // namespace

fs::path random_draft_name() {
  std::random_device random;
  return fmt::format(".cnum-{:08x}{:08x}", random(), random());
}

bool is_replaceable(const fs::path& file) {
  std::error_code ignored;
  return !fs::exists(file, ignored) ||
         (fs::is_regular_file(file, ignored) && !names_own_descriptor(follow_links(file)));
}

OutputFile::OutputFile(const fs::path& file) {
  const fs::path target = follow_links(file);
  struct stat old {};
  const bool exists = stat(target.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) throw_system_error();
  if (exists && S_ISDIR(old.st_mode)) throw Error("it is a folder");

  if (names_own_descriptor(target)) {
    // /dev/stdout may stand for a regular file. Sharing its position keeps these bytes in order with printed ones.
    std::fflush(stdout);
    descriptor_ = Descriptor(fcntl(std::stoi(target.filename()), F_DUPFD_CLOEXEC, 0));
  } else if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = Descriptor(open(target.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
  } else {
    // A rename asks only the folder's permission, and would replace a read-only file.
    if (exists && faccessat(AT_FDCWD, target.c_str(), W_OK, AT_EACCESS) != 0) throw_system_error();
    target_ = target;
    open_draft();
    if (exists) {
      // Either may be refused, to a user who is not the owner or on a file system such as FAT.
      std::ignore = fchown(descriptor_.get(), old.st_uid, old.st_gid);
      std::ignore = fchmod(descriptor_.get(), old.st_mode & ALLPERMS);
    }
  }
  if (!descriptor_.is_open()) throw_system_error();
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::open_draft() {
  const fs::path folder = folder_of(target_);
  // commit() names the draft through /proc.
  if (access(kOwnDescriptors, F_OK) == 0) {
    descriptor_ = Descriptor(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode));
    if (descriptor_.is_open()) return;
  }
  const fs::path draft = draft_name_beside(target_);
  descriptor_ = Descriptor(open(draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode));
  if (!descriptor_.is_open()) {
    if (errno == ENOENT) throw Error("there is no folder " + folder.string());
    throw_system_error();
  }
  draft_ = draft;
}

int OutputFile::descriptor() {
  if (!descriptor_.is_open()) {
    descriptor_ = Descriptor(open(draft_.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW));
    if (!descriptor_.is_open() || lseek(descriptor_.get(), position_, SEEK_SET) < 0) throw_system_error();
  }
  return descriptor_.get();
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t done = ::write(descriptor(), bytes.data(), bytes.size());
    if (done >= 0) bytes.remove_prefix(done);
    if (done < 0 && errno != EINTR) throw_system_error();
  }
}

void OutputFile::seek(std::int64_t position) {
  if (lseek(descriptor(), position, SEEK_SET) < 0) throw_system_error();
}

fs::path OutputFile::name_for_reading() const {
  return draft_.empty() ? fs::path(fmt::format("{}/{}", kOwnDescriptors, descriptor_.get())) : draft_;
}

// A new descriptor gets the lowest free number, so a high one shows that many are in use.
void OutputFile::spare_descriptor() {
  rlimit limit{};
  if (target_.empty() || !descriptor_.is_open() || getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  if (static_cast<rlim_t>(descriptor_.get()) < limit.rlim_cur / 2) return;
  draft();
  position_ = lseek(descriptor_.get(), 0, SEEK_CUR);
  if (position_ < 0 || close(descriptor_.release()) != 0) throw_system_error();
}

const fs::path& OutputFile::draft() {
  if (draft_.empty()) {
    const fs::path nameless = name_for_reading();
    const fs::path draft = draft_name_beside(target_);
    if (linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) != 0) throw_system_error();
    draft_ = draft;
  }
  return draft_;
}

void OutputFile::commit() {
  if (!target_.empty()) draft();
  // A network file system may report a failed write only now.
  if (descriptor_.is_open() && close(descriptor_.release()) != 0) throw_system_error();
  if (!target_.empty() && rename(draft_.c_str(), target_.c_str()) != 0) throw_system_error();
  draft_.clear();
}

}  // namespace cnum::io
