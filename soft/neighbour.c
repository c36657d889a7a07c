#include "soft/neighbour.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "soft/cross.h"
#include "soft/shared.h"

static struct ucred credentials_of(int socket)
{
	struct ucred peer = { .uid = (uid_t)-1 };

	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer;
}

/* The third number of the first line, or the first where there is only one. */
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

bool neighbour_is_own_user(int socket)
{
	static _Atomic unsigned long overflow_uid;

	if (credentials_of(socket).uid != geteuid())
		return false;
	if (!overflow_uid)
		overflow_uid = read_number("/proc/sys/kernel/overflowuid", 65534);
	/* Every user whom our namespace does not map shows as that one. */
	return geteuid() != overflow_uid || read_number("/proc/self/uid_map", 0) == UINT32_MAX;
}

static struct neighbour *add(struct device *device, ino_t identity, pid_t pid, int doorbell_fd)
{
	struct neighbour *neighbour = malloc(sizeof(*neighbour));

	if (!neighbour)
		return NULL;
	*neighbour = (struct neighbour){
		.users = 1,
		.identity = identity,
		.pid = pid,
		.doorbell = shared_map(doorbell_fd, sizeof(struct doorbell)),
	};
	list_append(&device->neighbours, &neighbour->link);
	if (!neighbour->doorbell) {
		neighbour_release(neighbour);
		return NULL;
	}
	if (device->uses_cross_memory && pid > 0 && neighbour->doorbell->keys.nonce) {
		neighbour->nonce = neighbour->doorbell->keys.nonce;
		neighbour->nonce_address = neighbour->doorbell->keys.nonce_address;
		neighbour->is_readable = cross_prove(neighbour);
	}
	return neighbour;
}

struct neighbour *neighbour_meet(struct device *device, int socket, int doorbell_fd)
{
	const pid_t pid = credentials_of(socket).pid;
	struct stat status;

	if (fstat(doorbell_fd, &status) != 0)
		return NULL;
	list_for_each(link, &device->neighbours) {
		struct neighbour *known = container_of(link, struct neighbour, link);

		if (known->identity == status.st_ino && known->pid == pid) {
			known->users++;
			return known;
		}
	}
	return add(device, status.st_ino, pid, doorbell_fd);
}

void neighbour_release(struct neighbour *neighbour)
{
	if (--neighbour->users)
		return;
	list_remove(&neighbour->link);
	shared_unmap(neighbour->doorbell, sizeof(*neighbour->doorbell));
	free(neighbour);
}
