// Interposes the C library's functions that open a file. The definitions are linked into the executable, so
// they also apply to a DUT's library and to what it links: Verilator's runtime, DPI code and std::ifstream.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

// Called before each open. Returns the path to open, which is usually `path`.
typedef const char* (*FileOpenObserver)(int directory, const char* path, bool is_input);

static FileOpenObserver observer;
// Set while the observer runs, because it opens files itself.
static __thread bool is_observing;

static const char* observe_open(int directory, const char* path, bool is_input) {
    if (!observer || is_observing || !path) return path;
    is_observing = true;
    path = observer(directory, path, is_input);
    is_observing = false;
    return path;
}

static int open_descriptor(int directory, const char* path, int flags, mode_t mode) {
    const bool is_input = (flags & O_ACCMODE) != O_WRONLY && !(flags & (O_TRUNC | O_EXCL | O_APPEND));
    if (!(flags & O_DIRECTORY)) path = observe_open(directory, path, is_input);
    return syscall(SYS_openat, directory, path, flags | O_LARGEFILE, mode);
}

// The variadic `mode` is present only if `flags` can create a file.
#define READ_MODE(flags, mode)                                       \
    mode_t mode = 0;                                                 \
    if ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE) {     \
        va_list arguments;                                           \
        va_start(arguments, flags);                                  \
        mode = va_arg(arguments, mode_t);                            \
        va_end(arguments);                                           \
    }

// Assembler names keep the definitions apart from the headers' inline wrappers. `suffix` is empty or 64.
#define DEFINE_HOOKS(suffix)                                                                           \
    FILE* hook_fopen##suffix(const char* path, const char* mode) __asm__("fopen" #suffix);             \
    FILE* hook_fopen##suffix(const char* path, const char* mode) {                                     \
        FILE* (*next)(const char*, const char*) = dlsym(RTLD_NEXT, "fopen" #suffix);                   \
        return next(observe_open(AT_FDCWD, path, mode[0] == 'r'), mode);                               \
    }                                                                                                  \
    FILE* hook_freopen##suffix(const char* path, const char* mode, FILE*) __asm__("freopen" #suffix);  \
    FILE* hook_freopen##suffix(const char* path, const char* mode, FILE* stream) {                     \
        FILE* (*next)(const char*, const char*, FILE*) = dlsym(RTLD_NEXT, "freopen" #suffix);          \
        return next(observe_open(AT_FDCWD, path, mode[0] == 'r'), mode, stream);                       \
    }                                                                                                  \
    int hook_open##suffix(const char* path, int flags, ...) __asm__("open" #suffix);                   \
    int hook_open##suffix(const char* path, int flags, ...) {                                          \
        READ_MODE(flags, mode)                                                                         \
        return open_descriptor(AT_FDCWD, path, flags, mode);                                           \
    }                                                                                                  \
    int hook_openat##suffix(int directory, const char* path, int flags, ...) __asm__("openat" #suffix); \
    int hook_openat##suffix(int directory, const char* path, int flags, ...) {                         \
        READ_MODE(flags, mode)                                                                         \
        return open_descriptor(directory, path, flags, mode);                                          \
    }                                                                                                  \
    /* _FORTIFY_SOURCE calls this in place of `open` when `flags` is not a constant. */                \
    int hook_open_2##suffix(const char* path, int flags) __asm__("__open" #suffix "_2");               \
    int hook_open_2##suffix(const char* path, int flags) { return open_descriptor(AT_FDCWD, path, flags, 0); }

DEFINE_HOOKS()
DEFINE_HOOKS(64)

// Returns false if the executable does not export the hooks, in which case no library would call them.
bool pto_set_open_observer(FileOpenObserver new_observer) {
    observer = new_observer;
    return dlsym(RTLD_DEFAULT, "fopen") == (void*)hook_fopen;
}
