/* A socket is a kernel handle, and those fit an int. */
#include "base/sys/socket.h"

#include "base/sys/clock.h"
#include "base/sys/windows/errors.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <ws2tcpip.h>

static void start_winsock(void) {
    static WSADATA data;
    if (data.wVersion == 0) {
        WSAStartup(MAKEWORD(2, 2), &data);
    }
}

static int prepared(SOCKET socket) {
    if (!cb_windows_check(socket != INVALID_SOCKET)) {
        return -1;
    }
    ioctlsocket(socket, (long)FIONBIO, &(u_long){1});
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, (const char *)&(int){1}, sizeof(int));
    return (int)socket;
}

static int kept_if(int fd, bool ok) {
    if (!cb_windows_check(ok)) {
        const int error = errno;
        cb_socket_close(fd);
        errno = error;
    }
    return ok ? fd : -1;
}

static int connect_to(const struct addrinfo *address, int64_t deadline) {
    const int fd = prepared(socket(address->ai_family, SOCK_STREAM, 0));
    if (fd < 0) {
        return -1;
    }
    int error = connect((SOCKET)fd, address->ai_addr, (int)address->ai_addrlen) == 0
                    ? 0
                    : WSAGetLastError();
    if (error == WSAEWOULDBLOCK) {
        error = WSAETIMEDOUT;
        if (cb_wait_for(&(cb_watch){.socket = fd, .sending = true}, 1, deadline)) {
            getsockopt((SOCKET)fd, SOL_SOCKET, SO_ERROR, (char *)&error, &(int){sizeof error});
        }
    }
    WSASetLastError(error);
    return kept_if(fd, error == 0);
}

int cb_socket_connect(const char *host, uint16_t port, int64_t deadline) {
    start_winsock();
    char service[8];
    snprintf(service, sizeof service, "%u", port);
    struct addrinfo *found = NULL;
    if (getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0) {
        errno = EHOSTUNREACH;
        return -1;
    }
    int fd = -1;
    for (const struct addrinfo *next = found; next != NULL && fd < 0; next = next->ai_next) {
        fd = connect_to(next, deadline);
    }
    const int error = errno;
    freeaddrinfo(found);
    errno = error;
    return fd;
}

/* adb's server for Windows listens on none. */
int cb_socket_connect_local(const char *name, bool abstract, int64_t deadline) {
    (void)name, (void)abstract, (void)deadline;
    errno = EAFNOSUPPORT;
    return -1;
}

int cb_socket_listen(uint16_t port) {
    start_winsock();
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    const int fd = prepared(socket(AF_INET, SOCK_STREAM, 0));
    return fd < 0 ? -1
                  : kept_if(fd, bind((SOCKET)fd, (const struct sockaddr *)&address,
                                     sizeof address) == 0 &&
                                    listen((SOCKET)fd, CB_MAX_WATCHES) == 0);
}

int cb_socket_accept(int listener) { return prepared(accept((SOCKET)listener, NULL, NULL)); }

void cb_socket_close(int socket) { closesocket((SOCKET)socket); }

static int64_t moved(int size) {
    return size > 0 ? size : size < 0 && WSAGetLastError() == WSAEWOULDBLOCK ? 0 : -1;
}

int64_t cb_socket_send(int socket, const void *bytes, size_t size) {
    return moved(send((SOCKET)socket, bytes, size < INT_MAX ? (int)size : INT_MAX, 0));
}

int64_t cb_socket_receive(int socket, void *bytes, size_t size) {
    return moved(recv((SOCKET)socket, bytes, size < INT_MAX ? (int)size : INT_MAX, 0));
}

/* The C library has numbers for these, and no words. */
const char *cb_socket_error(int error) {
    return error == ECONNREFUSED   ? "Connection refused"
           : error == ETIMEDOUT    ? "Connection timed out"
           : error == EHOSTUNREACH ? "No route to host"
           : error == EADDRINUSE   ? "Address already in use"
           : error == EAFNOSUPPORT ? "Only tcp: addresses work on Windows"
                                   : strerror(error);
}

/* With select, as WSAPoll long failed to report a refused connection. */
bool cb_wait_for(cb_watch *watches, size_t count, int64_t deadline) {
    fd_set sets[3];
    int ready = 0;
    for (int64_t left; ready == 0 && (left = deadline - cb_now()) > 0;) {
        sets[0].fd_count = sets[1].fd_count = 0;
        for (size_t i = 0; i < count && i < CB_MAX_WATCHES; i++) {
            fd_set *set = &sets[watches[i].sending];
            if (watches[i].socket >= 0) {
                set->fd_array[set->fd_count++] = (SOCKET)watches[i].socket;
            }
        }
        sets[2] = sets[1];
        if (sets[0].fd_count + sets[1].fd_count == 0) {
            cb_sleep(left);
        } else {
            struct timeval limit = {left >= CB_SECOND, left < CB_SECOND ? (long)(left / 1000) : 0};
            ready = select(0, &sets[0], &sets[1], &sets[2], &limit);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const SOCKET socket = (SOCKET)watches[i].socket;
        watches[i].ready = ready > 0 && (FD_ISSET(socket, &sets[watches[i].sending]) ||
                                         FD_ISSET(socket, &sets[2]));
    }
    return ready > 0;
}
