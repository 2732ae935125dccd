/* Stream sockets that never block. A failure is -1 and sets errno, which cb_socket_error words. */
#ifndef CB_BASE_SYS_SOCKET_H
#define CB_BASE_SYS_SOCKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int cb_socket_connect(const char *host, uint16_t port, int64_t deadline);
/* A Unix socket, by its path or its name in Linux's abstract space. */
int cb_socket_connect_local(const char *name, bool abstract, int64_t deadline);
/* On 127.0.0.1 alone. EADDRINUSE if the port is taken. */
int cb_socket_listen(uint16_t port);
int cb_socket_accept(int listener);
void cb_socket_close(int socket);

/* The bytes moved, which are none if the socket was not ready; -1 once the connection has ended. */
int64_t cb_socket_send(int socket, const void *bytes, size_t size);
int64_t cb_socket_receive(int socket, void *bytes, size_t size);

const char *cb_socket_error(int error);

enum { CB_MAX_WATCHES = 32 };

typedef struct {
    int socket;   /* -1 is passed over */
    bool sending; /* else it waits for something to receive or accept */
    bool ready;
} cb_watch;

/* Until one is ready. False when the deadline passes first. Signals do not end the wait. */
bool cb_wait_for(cb_watch *watches, size_t count, int64_t deadline);

#endif
