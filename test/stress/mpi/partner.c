#include "test/stress/mpi/partner.h"

#include "test/stress/mpi/pmi.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	PORT = 15830,
	TRIES_PER_SECOND = 20,
};

struct report {
	struct pmi_half half;
	bool has_finished;
};

static int channel = -1;

static int open_socket(const struct job *job)
{
	const struct timeval limit = { .tv_sec = job->timeout };
	const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;

	setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	return descriptor;
}

void partner_meet(const struct job *job)
{
	struct sockaddr_in place = { .sin_family = AF_INET, .sin_port = htons(PORT) };
	const struct sockaddr *address = (const struct sockaddr *)&place;

	if (inet_pton(AF_INET, job->meeting_address, &place.sin_addr) != 1)
		errx(EXIT_FAILURE, "%s is no IPv4 address", job->meeting_address);
	for (uint32_t tries = 0; channel < 0 && tries < job->timeout * TRIES_PER_SECOND; tries++) {
		const int descriptor = open_socket(job);

		if (job->half == EVEN_RANKS) {
			if (bind(descriptor, address, sizeof(place)) == 0 && listen(descriptor, 1) == 0)
				channel = accept4(descriptor, NULL, NULL, SOCK_CLOEXEC);
			close(descriptor);
			break;
		}
		if (connect(descriptor, address, sizeof(place)) == 0) {
			channel = descriptor;
		} else {
			close(descriptor);
			usleep(1000000 / TRIES_PER_SECOND);
		}
	}
	if (channel < 0)
		errx(EXIT_FAILURE, "met no other half at %s", job->meeting_address);
}

bool partner_exchange(bool has_finished)
{
	const struct report own = { pmi_own_half(), has_finished };
	struct report other;

	if (send(channel, &own, sizeof(own), MSG_NOSIGNAL) != sizeof(own) ||
	    recv(channel, &other, sizeof(other), MSG_WAITALL) != sizeof(other))
		errx(EXIT_FAILURE, "the other half has gone");
	pmi_take_other_half(&other.half);
	return has_finished && other.has_finished;
}
