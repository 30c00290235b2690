// Stands in for libc's file calls. Before each one under $DISK_ROOT it asks the test, whose socket
// is standard input, what to do. Calls take turns, so the test sees the files at rest between two.

#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

// Any answer but these is an errno.
enum { ELSEWHERE = -1, GO = 0, HALF = 255 };

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

// Holds the turn, unless the file is elsewhere.
static int ask(const char *kind, int fd, const char *name, long long offset, size_t size) {
    const char *volatile given = name, *root = getenv("DISK_ROOT");
    char link[32] = "/proc/self/cwd", path[2 * PATH_MAX] = "", question[3 * PATH_MAX];
    if (!root || !given) return ELSEWHERE;
    if (fd != AT_FDCWD) snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (*name != '/' && readlink(link, path, PATH_MAX) > 0 && *name) strcat(path, "/");
    strncat(path, name, PATH_MAX - 1);
    if (strncmp(path, root, strlen(root))) return ELSEWHERE;

    int len = sprintf(question, "%s %lld %zu .%s\n", kind, offset, size, path + strlen(root));
    unsigned char answer;
    pthread_mutex_lock(&turn);
    if (send(0, question, len, 0) != len) abort();
    while ((len = recv(0, &answer, 1, 0)) != 1)
        if (len == 0 || errno != EINTR) abort();
    return answer;
}

#define REAL(call) ({                                       \
    static __typeof__(&call) real;                          \
    real ? real : (real = dlsym(RTLD_NEXT, #call));         \
})

// The body of a stand-in. `work` may look at `answer`.
#define ASKING(failed, work, ...)                           \
    int answer = ask(__VA_ARGS__);                          \
    __typeof__(work) result = failed;                       \
    if (answer > GO && answer != HALF) errno = answer;      \
    else result = work;                                     \
    if (answer != ELSEWHERE) pthread_mutex_unlock(&turn);   \
    return result;

#define ON_FILE(kind, fd, work) ASKING(-1, work, kind, fd, "", 0, 0)
#define ON_NAME(kind, fd, name, work) ASKING(-1, work, kind, fd, name, 0, 0)
#define ALLOWED(size) (answer == HALF ? (size + 1) / 2 : size)

#define OPENING(fd, work)                                           \
    va_list more;                                                   \
    va_start(more, flags);                                          \
    mode_t mode = va_arg(more, mode_t);                             \
    va_end(more);                                                   \
    ON_NAME(flags & O_CREAT ? "create" : "open", fd, name, work)

int open(const char *name, int flags, ...) { OPENING(AT_FDCWD, REAL(open)(name, flags, mode)) }
int open64(const char *name, int flags, ...) { OPENING(AT_FDCWD, REAL(open64)(name, flags, mode)) }
int openat64(int fd, const char *name, int flags, ...) {
    OPENING(fd, REAL(openat64)(fd, name, flags, mode))
}
DIR *opendir(const char *name) { ASKING(NULL, REAL(opendir)(name), "open", AT_FDCWD, name, 0, 0) }

int stat64(const char *name, struct stat64 *out) {
    ON_NAME("stat", AT_FDCWD, name, REAL(stat64)(name, out))
}
int lstat64(const char *name, struct stat64 *out) {
    ON_NAME("stat", AT_FDCWD, name, REAL(lstat64)(name, out))
}
int statx(int fd, const char *name, int flags, unsigned mask, struct statx *out) {
    ON_NAME("stat", fd, name, REAL(statx)(fd, name, flags, mask, out))
}

ssize_t read(int fd, void *bytes, size_t size) { ON_FILE("read", fd, REAL(read)(fd, bytes, size)) }
ssize_t pread64(int fd, void *bytes, size_t size, off64_t at) {
    ON_FILE("read", fd, REAL(pread64)(fd, bytes, size, at))
}

ssize_t write(int fd, const void *bytes, size_t size) {
    ASKING(-1, REAL(write)(fd, bytes, ALLOWED(size)), "write", fd, "", lseek(fd, 0, SEEK_CUR), size)
}
ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t at) {
    ASKING(-1, REAL(pwrite64)(fd, bytes, ALLOWED(size), at), "write", fd, "", at, size)
}
int ftruncate64(int fd, off64_t size) { ON_FILE("truncate", fd, REAL(ftruncate64)(fd, size)) }

// The test keeps what is synced, so the real disk need not be waited for.
int fsync(int fd) { ON_FILE("sync", fd, 0) }
int fdatasync(int fd) { ON_FILE("sync", fd, 0) }

int mkdir(const char *name, mode_t mode) { ON_NAME("create", AT_FDCWD, name, REAL(mkdir)(name, mode)) }
int rename(const char *from, const char *to) { ON_NAME("rename", AT_FDCWD, from, REAL(rename)(from, to)) }
int rmdir(const char *name) { ON_NAME("remove", AT_FDCWD, name, REAL(rmdir)(name)) }
int unlink(const char *name) { ON_NAME("remove", AT_FDCWD, name, REAL(unlink)(name)) }
int unlinkat(int fd, const char *name, int flags) {
    ON_NAME("remove", fd, name, REAL(unlinkat)(fd, name, flags))
}
