#include "test/providers/loss/partner.h"

#include "test/support/child.h"
#include "test/support/clock.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>

enum {
	PORT = 15829,
	MEETING_SECONDS = 90
};

unsigned int own_rank;
static int channel = -1;

static int open_socket(void)
{
	const struct timeval limit = { .tv_sec = MEETING_SECONDS };
	const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;

	setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	return descriptor;
}

static int answer_partner(const struct sockaddr_in *address)
{
	const int listener = open_socket();
	int accepted = -1;

	if (bind(listener, (const struct sockaddr *)address, sizeof(*address)) == 0 && listen(listener, 1) == 0)
		accepted = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	close(listener);
	return accepted;
}

static int call_partner(const struct sockaddr_in *address)
{
	const uint64_t deadline = now() + MEETING_SECONDS * (uint64_t)SECOND;

	for (; now() < deadline; pause_for(QUIET_TIME)) {
		const int descriptor = open_socket();

		if (connect(descriptor, (const struct sockaddr *)address, sizeof(*address)) == 0)
			return descriptor;
		close(descriptor);
	}
	return -1;
}

bool meet_partner(unsigned int rank, const char *address)
{
	struct sockaddr_in place = { .sin_family = AF_INET, .sin_port = htons(PORT) };

	own_rank = rank;
	if (inet_pton(AF_INET, address, &place.sin_addr) == 1)
		channel = rank ? answer_partner(&place) : call_partner(&place);
	return channel >= 0;
}

void swap_with_partner(const void *mine, void *theirs, size_t size)
{
	channel_send(channel, mine, size);
	channel_receive(channel, theirs, size);
}

void await_other_guest(void)
{
	char reply;

	swap_with_partner("", &reply, 1);
}
