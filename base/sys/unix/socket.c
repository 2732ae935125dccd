#include "base/sys/socket.h"

#include "base/sys/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int prepared(int fd) {
    if (fd >= 0) {
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        fcntl(fd, F_SETFL, O_NONBLOCK);
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
    return fd;
}

/* The socket, or -1 if there is an error. */
static int kept_unless(int fd, int error) {
    if (error == 0) {
        return fd;
    }
    close(fd);
    errno = error;
    return -1;
}

static int connect_to(const struct sockaddr *address, socklen_t size, int64_t deadline) {
    const int fd = prepared(socket(address->sa_family, SOCK_STREAM, 0));
    if (fd < 0) {
        return -1;
    }
    int error = connect(fd, address, size) == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
        error = ETIMEDOUT;
        if (cb_wait_for(&(cb_watch){.socket = fd, .sending = true}, 1, deadline)) {
            getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
        }
    }
    return kept_unless(fd, error);
}

int cb_socket_connect(const char *host, uint16_t port, int64_t deadline) {
    char service[8];
    snprintf(service, sizeof service, "%u", port);
    struct addrinfo *found = NULL;
    if (getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0) {
        errno = EHOSTUNREACH;
        return -1;
    }
    int fd = -1;
    for (const struct addrinfo *next = found; next != NULL && fd < 0; next = next->ai_next) {
        fd = connect_to(next->ai_addr, next->ai_addrlen, deadline);
    }
    const int error = errno;
    freeaddrinfo(found);
    errno = error;
    return fd;
}

int cb_socket_connect_local(const char *name, bool abstract, int64_t deadline) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t size = strlen(name);
    if (size >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(address.sun_path + (abstract ? 1 : 0), name, size);
    return connect_to((const struct sockaddr *)&address,
                      (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size + 1), deadline);
}

int cb_socket_listen(uint16_t port) {
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int fd = prepared(socket(AF_INET, SOCK_STREAM, 0));
    if (fd < 0) {
        return -1;
    }
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    const bool ok = bind(fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
                    listen(fd, CB_MAX_WATCHES) == 0;
    return kept_unless(fd, ok ? 0 : errno);
}

int cb_socket_accept(int listener) { return prepared(accept(listener, NULL, NULL)); }

void cb_socket_close(int socket) { close(socket); }

static int64_t moved(ssize_t size) {
    return size > 0 ? size : size < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
}

int64_t cb_socket_send(int socket, const void *bytes, size_t size) {
    return moved(send(socket, bytes, size, MSG_NOSIGNAL));
}

int64_t cb_socket_receive(int socket, void *bytes, size_t size) {
    return moved(recv(socket, bytes, size, 0));
}

const char *cb_socket_error(int error) { return strerror(error); }

bool cb_wait_for(cb_watch *watches, size_t count, int64_t deadline) {
    struct pollfd fds[CB_MAX_WATCHES];
    count = count < CB_MAX_WATCHES ? count : CB_MAX_WATCHES;
    for (size_t i = 0; i < count; i++) {
        fds[i] = (struct pollfd){watches[i].socket, watches[i].sending ? POLLOUT : POLLIN, 0};
    }
    int ready = 0;
    /* A second at a time, as poll's own clock stops while the host sleeps. */
    for (int64_t left; ready == 0 && (left = deadline - cb_now()) > 0;) {
        ready =
            poll(fds, (nfds_t)count, left < CB_SECOND ? (int)(left / CB_MILLISECOND) + 1 : 1000);
        ready = ready < 0 && errno == EINTR ? 0 : ready;
    }
    for (size_t i = 0; i < count; i++) {
        watches[i].ready = ready > 0 && fds[i].revents != 0;
    }
    return ready > 0;
}
