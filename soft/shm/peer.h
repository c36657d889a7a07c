/* Another adapter of this user on this host, as all our connections to it see it. Under the adapter's mutex. */
#pragma once

#include <sys/types.h>

#include "dapl/util/cause.h"
#include "dapl/util/list.h"
#include "soft/shm/doorbell.h"

/* All shared-memory peers of one adapter. */
struct shm_peers {
	struct list list;
	bool uses_cross_memory;
};

struct shm_peer {
	struct list link;
	uint32_t users;
	ino_t identity;
	pid_t pid; /* as the kernel gives it; 0 if it has none in our namespace */
	struct doorbell *doorbell;
	uint64_t nonce; /* 0 if either side forbids cross-memory calls */
	uint64_t nonce_address;
	bool may_read_us;
	atomic_bool is_readable; /* it changes on the data path */
};

/* The peer of that socket. The descriptor stays the caller's. Null on failure, with errno set. */
struct shm_peer *shm_peer_acquire(struct shm_peers *shm_peers, int socket, int doorbell_fd);
void shm_peer_release(struct shm_peer *shm_peer);
/* Whether a Unix socket's peer is, for certain, a process of our own user. */
bool shm_peer_is_own_user(int socket);
#define OTHER_USER_OBSTACLE "the peer is not known to be the same user (run both as one user, with its ID mapped)"
/* Logs, once, the obstacle that keeps a connection out of shared memory. The error is an errno, or 0. */
struct fallback explain_no_shared_memory(bool has_tcp, const char *obstacle, int error);
