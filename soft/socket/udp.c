#include "soft/socket/udp.h"

#include <linux/sock_diag.h>

#include "dapl/net/address.h"
#include "dapl/util/cause.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/log.h"
#include "dapl/util/nocancel.h"
#include "soft/channel.h"

enum {
	ROUTING_HEADER = 40, /* a receive begins with room for InfiniBand's routing header, and so does our datagram */
	DATAGRAMS_PER_POLL = 16,
	SOCKET_BUFFER = 4 * 1024 * 1024,
};

struct header {
	char magic[7];
	uint8_t flags;
};

static const struct header plain = { .magic = { 'D', 'A', 'P', 'L', 'U', 'D', 1 } };

int udp_open(struct udp *udp, union address address)
{
	const int fd = close_on_fork_socket(address.any.sa_family, SOCK_DGRAM);

	if (fd >= 0 && bind(fd, &address.any, sizeof(address)) == 0 &&
	    getsockname(fd, &address.any, &(socklen_t){ sizeof(address) }) == 0) {
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ SOCKET_BUFFER }, sizeof(int));
		setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ SOCKET_BUFFER }, sizeof(int));
		udp->port = address_port(&address);
		return fd;
	}
	explain_failure("make a UDP socket");
	if (fd >= 0)
		close_on_fork_close_socket(fd);
	return -1;
}

void udp_send(const struct channel *channel, const union address *to, const struct work *work, uint32_t length)
{
	struct header header = plain;
	uint8_t datagram[sizeof(header) + MAX_DATAGRAM];

	header.flags = work->flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG ? FRAME_SOLICITED : 0;
	memcpy(datagram, &header, sizeof(header));
	copy_from_segments(datagram + sizeof(header), work);
	order_with_peer();
	nocancel_sendto(channel->socket, datagram, sizeof(header) + length, &to->any, sizeof(*to));
}

/* The kernel caps the socket's buffer, and drops what does not fit even though receives are posted. */
static COLD void report_drops(struct channel *channel)
{
	uint32_t info[SK_MEMINFO_VARS] = { 0 };

	getsockopt(channel->socket, SOL_SOCKET, SO_MEMINFO, info, &(socklen_t){ sizeof(info) });
	if (info[SK_MEMINFO_DROPS] == channel->udp.drops)
		return;
	channel->udp.drops = info[SK_MEMINFO_DROPS];
	log_message(LOG_FAILED_OPERATIONS, "soft: UDP port %u has dropped %u datagrams so far", channel->udp.port,
		    channel->udp.drops);
	log_once(LOG_WARNINGS,
		 "soft: %u datagrams were dropped, because a socket's buffer of %u KiB was full (raise "
		 "net.core.rmem_max "
		 "with sysctl, up to %u)",
		 channel->udp.drops, info[SK_MEMINFO_RCVBUF] / 1024, SOCKET_BUFFER);
}

void udp_receive(struct channel *channel)
{
	uint8_t bytes[ROUTING_HEADER + MAX_DATAGRAM];
	uint8_t *datagram = bytes + ROUTING_HEADER - sizeof(struct header);
	const long most = sizeof(struct header) + MAX_DATAGRAM;

	for (uint32_t count = 0; count < DATAGRAMS_PER_POLL; count++) {
		const long size = nocancel_recv(channel->socket, datagram, (size_t)most, MSG_TRUNC);
		struct header header;

		if (size < 0)
			return;
		order_with_peer();
		channel->work_done++;
		memcpy(&header, datagram, sizeof(header));
		if (size < (long)sizeof(header) || size > most ||
		    memcmp(header.magic, plain.magic, sizeof(header.magic)) != 0)
			continue;
		memset(bytes, 0, ROUTING_HEADER);
		channel_report_datagram(channel, bytes, (uint32_t)(datagram + size - bytes),
					header.flags & FRAME_SOLICITED);
	}
	report_drops(channel); /* only after a burst can the buffer have been full */
}
