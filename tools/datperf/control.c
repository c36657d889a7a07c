#include "tools/datperf/control.h"

#include "tools/datperf/fail.h"

#include <endian.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* "datperf" and the version of these messages. */
#define MAGIC UINT64_C(0x6461747065726603)

/* Every message is this many big-endian words. */
enum {
	WORDS = 9
};

struct message {
	uint64_t words[WORDS];
};

static atomic_bool finishing;

static _Noreturn void lose_peer(void)
{
	fail("the other end has gone");
}

static void send_bytes(int control, const void *bytes, size_t size)
{
	if (send(control, bytes, size, MSG_NOSIGNAL) != (ssize_t)size)
		lose_peer();
}

static void receive_bytes(int control, void *bytes, size_t size)
{
	if (recv(control, bytes, size, MSG_WAITALL) != (ssize_t)size)
		lose_peer();
}

static void send_message(int control, struct message message)
{
	for (size_t i = 0; i < WORDS; i++)
		message.words[i] = htobe64(message.words[i]);
	send_bytes(control, &message, sizeof(message));
}

static void receive_words(int control, uint64_t *words, size_t count)
{
	receive_bytes(control, words, count * sizeof(*words));
	for (size_t i = 0; i < count; i++)
		words[i] = be64toh(words[i]);
}

static struct message receive_message(int control)
{
	struct message message;

	receive_words(control, message.words, WORDS);
	return message;
}

/* The first word is judged alone, since another program or version may never send the rest. */
static struct message receive_marked_message(int control)
{
	struct message message;

	receive_words(control, message.words, 1);
	if (message.words[0] != MAGIC)
		fail("the other end is not this version of datperf");
	receive_words(control, message.words + 1, WORDS - 1);
	return message;
}

static bool start_listening(int fd, const struct addrinfo *address)
{
	const int on = 1;

	return setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) == 0 &&
	       bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, 1) == 0;
}

/* Uses the first of the host's addresses that works. */
static int open_socket(const char *host, uint16_t port, bool listening)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	struct addrinfo *found;
	char service[NI_MAXSERV];

	snprintf(service, sizeof(service), "%u", port);

	int error = getaddrinfo(host, service, &hints, &found);

	if (error)
		fail("%s: %s", host, gai_strerror(error));
	for (const struct addrinfo *address = found; address; address = address->ai_next) {
		const int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
		const int on = 1;

		if (fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) == 0 &&
		    (listening ? start_listening(fd, address) : !connect(fd, address->ai_addr, address->ai_addrlen))) {
			freeaddrinfo(found);
			return fd;
		}
		error = errno;
		if (fd >= 0)
			close(fd);
	}
	fail("cannot %s %s port %u: %s", listening ? "listen on" : "connect to", host, port, strerror(error));
}

int control_accept(const char *address, uint16_t port)
{
	const int listener = open_socket(address, port, true);
	struct sockaddr_in6 bound = { 0 }; /* Both families keep the port in the same place. */
	socklen_t size = sizeof(bound);

	if (getsockname(listener, (struct sockaddr *)&bound, &size) != 0)
		fail("getsockname: %s", strerror(errno));
	printf("listening on %s port %u\n", address, ntohs(bound.sin6_port));
	fflush(stdout);

	const int control = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	if (control < 0)
		fail("accept: %s", strerror(errno));
	close(listener);
	return control;
}

int control_connect(const char *host, uint16_t port)
{
	return open_socket(host, port, false);
}

static void *watch(void *control)
{
	struct pollfd hangup = { .fd = (int)(intptr_t)control, .events = POLLRDHUP };

	while (poll(&hangup, 1, -1) < 0 && errno == EINTR)
		continue;
	if (!finishing)
		lose_peer();
	return NULL;
}

/* A thread sleeps here until the peer goes, so that the timed loops need no time-out of their own. */
void control_watch(int control)
{
	pthread_t thread;
	const int error = pthread_create(&thread, NULL, watch, (void *)(intptr_t)control);

	if (error)
		fail("pthread_create: %s", strerror(error));
	pthread_detach(thread);
}

void control_finish(int control)
{
	finishing = true;
	control_meet(control);
}

void control_meet(int control)
{
	char token = 0;

	send_bytes(control, &token, sizeof(token));
	receive_bytes(control, &token, sizeof(token));
}

void control_send_settings(int control, const struct settings *settings)
{
	send_message(control, (struct message){ { MAGIC, settings->largest_size, settings->window, settings->check,
						  settings->wait, settings->passive, settings->signal_all,
						  settings->mapped, settings->has_tags } });
}

struct settings control_receive_settings(int control)
{
	const struct message message = receive_marked_message(control);
	const uint64_t size = message.words[1];
	const uint64_t window = message.words[2];
	const bool check = message.words[3];

	if (size < 1 || size > MAX_SIZE || window < 1 || window > (check ? MAX_CHECKED_WINDOW : MAX_WINDOW))
		fail("the client's settings are out of range");
	return (struct settings){ .largest_size = (uint32_t)size,
				  .window = (uint32_t)window,
				  .check = check,
				  .wait = message.words[4],
				  .passive = message.words[5],
				  .signal_all = message.words[6],
				  .mapped = message.words[7],
				  .has_tags = message.words[8] };
}

struct card control_trade_cards(int control, const struct card *ours)
{
	send_message(control, (struct message){ { MAGIC, ours->qualifier, ours->inbox, ours->outbox, ours->key,
						  ours->address.sin6_family } });
	send_bytes(control, &ours->address, sizeof(ours->address));

	const struct message message = receive_marked_message(control);
	struct card theirs = { .qualifier = message.words[1],
			       .inbox = message.words[2],
			       .outbox = message.words[3],
			       .key = (DAT_RMR_CONTEXT)message.words[4] };

	receive_bytes(control, &theirs.address, sizeof(theirs.address));
	theirs.address.sin6_family = (sa_family_t)message.words[5]; /* The one field in the host's byte order. */
	return theirs;
}

void control_send_run(int control, const struct run *run)
{
	send_message(control, (struct message){ { run->operation, run->measure, run->size, run->count } });
}

struct run control_receive_run(int control, const struct settings *settings)
{
	const struct message message = receive_message(control);
	const uint64_t size = message.words[2];
	const uint64_t count = message.words[3];

	if (message.words[0] >= OPERATION_COUNT || message.words[1] >= MEASURE_COUNT || size > settings->largest_size ||
	    (size == 0 && count > 0) || (message.words[0] == OPERATION_ADD && size != ATOMIC_SIZE) ||
	    (is_tagged((enum operation)message.words[0]) && !settings->has_tags))
		fail("the client asks for an impossible run");
	return (struct run){ (enum operation)message.words[0], (enum measure)message.words[1], (uint32_t)size, count };
}
