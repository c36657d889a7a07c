#include "soft/shm/peer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dapl/util/cause.h"
#include "dapl/util/log.h"
#include "dapl/util/memfd.h"
#include "soft/shm/single_copy.h"

static struct ucred credentials_of(int socket)
{
	struct ucred peer = { .uid = (uid_t)-1 };

	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer;
}

/* Reads the third number of the file's first line, or the first where there is only one. */
static unsigned long read_number(const char *path, unsigned long usual)
{
	FILE *file = fopen(path, "re");
	char line[64];

	if (!file)
		return usual;
	if (fgets(line, sizeof(line), file)) {
		const char *last = strrchr(line, ' ');

		usual = strtoul(last ? last : line, NULL, 10);
	}
	fclose(file);
	return usual;
}

bool shm_peer_is_own_user(int socket)
{
	static _Atomic unsigned long overflow_uid;

	if (credentials_of(socket).uid != geteuid())
		return false;
	if (!overflow_uid)
		overflow_uid = read_number("/proc/sys/kernel/overflowuid", 65534);
	/* Every user whom our namespace does not map appears as the overflow user, so that id proves nothing. */
	return geteuid() != overflow_uid || read_number("/proc/self/uid_map", 0) == UINT32_MAX;
}

static struct shm_peer *add(struct shm_peers *shm_peers, ino_t identity, pid_t pid, int doorbell_fd)
{
	struct shm_peer *shm_peer = malloc(sizeof(*shm_peer));

	if (!shm_peer)
		return NULL;
	*shm_peer = (struct shm_peer){
		.users = 1,
		.identity = identity,
		.pid = pid,
		.may_read_us = shm_peers->uses_cross_memory,
		.doorbell = memfd_map(doorbell_fd, sizeof(struct doorbell)),
	};
	list_append(&shm_peers->list, &shm_peer->link);
	if (!shm_peer->doorbell) {
		shm_peer_release(shm_peer);
		return NULL;
	}
	if (shm_peers->uses_cross_memory && pid > 0 && shm_peer->doorbell->keys.nonce) {
		shm_peer->nonce = shm_peer->doorbell->keys.nonce;
		shm_peer->nonce_address = shm_peer->doorbell->keys.nonce_address;
		shm_peer->is_readable = single_copy_test(shm_peer);
	}
	return shm_peer;
}

struct shm_peer *shm_peer_acquire(struct shm_peers *shm_peers, int socket, int doorbell_fd)
{
	const pid_t pid = credentials_of(socket).pid;
	struct stat status;

	if (fstat(doorbell_fd, &status) != 0)
		return NULL;
	list_for_each(struct shm_peer, known, &shm_peers->list, link) {
		if (known->identity == status.st_ino && known->pid == pid) {
			known->users++;
			return known;
		}
	}
	return add(shm_peers, status.st_ino, pid, doorbell_fd);
}

void shm_peer_release(struct shm_peer *shm_peer)
{
	if (--shm_peer->users)
		return;
	list_remove(&shm_peer->link);
	memfd_unmap(shm_peer->doorbell, sizeof(*shm_peer->doorbell));
	free(shm_peer);
}

struct fallback explain_no_shared_memory(bool has_tcp, const char *obstacle, int error)
{
	const struct fallback fallback = { obstacle, error };
	char reason[2 * sizeof(struct cause)];

	describe_fallback(fallback, reason, sizeof(reason));
	log_once(has_tcp ? LOG_WARNINGS : LOG_ERRORS, "soft: %s, because %s",
		 has_tcp ? "using TCP in place of shared memory" : "shared memory cannot be used", reason);
	return fallback;
}
