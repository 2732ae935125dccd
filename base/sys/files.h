/* Files and folders, as each host has them. Paths are UTF-8, files are binary, and no child process
 * inherits one. A failure is -1, false or NULL, and sets errno. */
#ifndef CB_BASE_SYS_FILES_H
#define CB_BASE_SYS_FILES_H

#include "base/arena.h"
#include "base/array.h"

enum { CB_STDIN, CB_STDOUT, CB_STDERR };

/* Each character that parts the names in a path. All hosts take '/'. */
extern const char cb_path_separators[];

typedef enum {
    CB_FILE_ABSENT, /* or out of reach: see errno */
    CB_FILE_REGULAR,
    CB_FILE_FOLDER,
    CB_FILE_DEVICE,
    CB_FILE_PIPE,
} cb_file_kind;

typedef struct {
    cb_file_kind kind;
    uint64_t size;
    uint64_t volume, id; /* the same under each of a file's names */
} cb_file_info;

cb_file_info cb_path_info(const char *path);
cb_file_info cb_fd_info(int fd);
/* Also CB_FILE_ABSENT for a stream in memory. */
cb_file_info cb_stream_info(FILE *stream);
bool cb_is_link(const char *path);

static inline bool cb_exists(const char *path) { return cb_path_info(path).kind != CB_FILE_ABSENT; }

static inline bool cb_same_file(cb_file_info a, cb_file_info b) {
    return a.kind != CB_FILE_ABSENT && a.kind == b.kind && a.volume == b.volume && a.id == b.id;
}

typedef enum {
    CB_OPEN_READ,
    CB_OPEN_WRITE,  /* what exists, and without emptying it */
    CB_OPEN_NEW,    /* to read and write; EEXIST if the name is taken */
    CB_OPEN_LOCKED, /* made if need be, and this process's until closed; EBUSY if another's */
} cb_open_mode;

int cb_open(const char *path, cb_open_mode mode);
/* For reading and writing. It is gone once it is closed. */
int cb_open_unnamed(const char *folder);
int cb_duplicate(int fd);
/* The stream takes the descriptor over, and a failure closes it. Gives NULL for -1. */
FILE *cb_stream_of(int fd, const char *mode);
void cb_close(int fd);

/* The count of bytes, which is 0 at the end. */
int64_t cb_read(int fd, void *bytes, size_t size);
int64_t cb_read_at(int fd, void *bytes, size_t size, uint64_t offset);
/* Writes all of them. */
bool cb_write(int fd, const void *bytes, size_t size);
/* `whence` is as for fseek. Gives the new position. */
int64_t cb_seek(int fd, int64_t offset, int whence);

/* What writing to `path` writes to, which need not exist yet; the caller frees it. `*fd` is the
 * open descriptor that it stands for, as /dev/stdout does, or else -1. */
char *cb_follow_links(const char *path, int *fd);
/* Gives a new file the permissions of the one that it will replace. False if that is read-only. */
bool cb_take_permissions(int fd, const char *path);
/* In one step, also over an existing file. */
bool cb_rename(const char *from, const char *to);
bool cb_delete(const char *path);

/* With `shared` false, only this user may look into it. */
bool cb_make_folder(const char *path, bool shared);
bool cb_delete_folder(const char *path);
/* Calls `visit` with each name but . and .., in no order, while that is true. */
bool cb_visit_folder(const char *path, bool (*visit)(void *user, const char *name), void *user);

const char *cb_absolute_path(cb_arena *arena, const char *path);
const char *cb_temporary_folder(void);
/* Where this user's programs keep their state; NULL if there is no such place. */
const char *cb_state_folder(cb_arena *arena);

#endif
