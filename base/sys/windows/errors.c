#include "base/sys/windows/errors.h"

#include "base/array.h"

static const struct {
    DWORD code;
    int error;
} ERRORS[] = {
    {ERROR_FILE_NOT_FOUND, ENOENT},
    {ERROR_PATH_NOT_FOUND, ENOENT},
    {ERROR_INVALID_NAME, ENOENT},
    {ERROR_INVALID_DRIVE, ENOENT},
    {ERROR_BAD_NETPATH, ENOENT},
    {ERROR_DIRECTORY, ENOTDIR},
    {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
    {ERROR_FILE_EXISTS, EEXIST},
    {ERROR_ALREADY_EXISTS, EEXIST},
    {ERROR_ACCESS_DENIED, EACCES},
    {ERROR_WRITE_PROTECT, EROFS},
    {ERROR_SHARING_VIOLATION, EBUSY},
    {ERROR_LOCK_VIOLATION, EBUSY},
    {ERROR_DISK_FULL, ENOSPC},
    {ERROR_HANDLE_DISK_FULL, ENOSPC},
    {ERROR_DIR_NOT_EMPTY, ENOTEMPTY},
    {ERROR_NOT_SAME_DEVICE, EXDEV},
    {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
    {ERROR_BAD_EXE_FORMAT, ENOEXEC},
    {WSAECONNREFUSED, ECONNREFUSED},
    {WSAETIMEDOUT, ETIMEDOUT},
    {WSAEHOSTUNREACH, EHOSTUNREACH},
    {WSAENETUNREACH, EHOSTUNREACH},
    {WSAEADDRINUSE, EADDRINUSE},
    {WSAEACCES, EADDRINUSE}, /* as another's exclusive port answers */
    {WSAEWOULDBLOCK, EAGAIN},
};

bool cb_windows_check(bool ok) {
    const DWORD code = ok ? 0 : GetLastError();
    for (size_t i = 0; !ok && i < CB_COUNT_OF(ERRORS); i++) {
        errno = ERRORS[i].code == code ? ERRORS[i].error : EIO;
        if (ERRORS[i].code == code) {
            break;
        }
    }
    return ok;
}
