#include "soft/datagram.h"

#include <linux/sock_diag.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dapl/address.h"
#include "dapl/log.h"
#include "dapl/util/cause.h"
#include "dapl/util/parent_only.h"
#include "soft/express.h"
#include "soft/memory.h"

enum {
	ROUTING_HEADER = 40, /* a receive begins with room for InfiniBand's, and so does ours */
	DATAGRAMS_PER_LOOK = 16,
	SOCKET_BUFFER = 4 * 1024 * 1024,
};

struct header {
	char magic[7];
	uint8_t flags;
};

static const struct header plain = { .magic = { 'D', 'A', 'P', 'L', 'U', 'D', 1 } };

bool datagram_open(struct qp *qp)
{
	union address address = qp->device->address;
	const int fd = parent_only_socket(address.any.sa_family, SOCK_DGRAM);

	if (fd < 0) {
		explain_failure("make a UDP socket");
		return false;
	}
	setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ SOCKET_BUFFER }, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ SOCKET_BUFFER }, sizeof(int));
	if (bind(fd, &address.any, sizeof(address)) == 0 &&
	    getsockname(fd, &address.any, &(socklen_t){ sizeof(address) }) == 0)
		qp->port = address_port(&address);
	if (qp->port && qp_attach(qp, fd, NULL, NULL))
		return true;
	parent_only_close_socket(fd);
	return false;
}

void transport_address_destroy(struct ibv_ah *address)
{
	free(address);
}

/* One that the socket does not take is lost, as a datagram may be. */
static DAT_DTO_COMPLETION_STATUS transmit(const struct qp *qp, const struct work *work, uint32_t length)
{
	const union address to = address_with_port(work->destination->ah->address, (uint16_t)work->destination->qpn);
	struct header header = plain;
	uint8_t datagram[sizeof(header) + MAX_DATAGRAM];
	struct parts parts;

	if (length > qp->requester.max_inline && !qp_locate(qp, work->segments, 0, length, RIGHT_LOCAL_READ, &parts))
		return DAT_DTO_ERR_LOCAL_PROTECTION;
	header.flags = work->flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG ? FRAME_SOLICITED : 0;
	memcpy(datagram, &header, sizeof(header));
	copy_from_segments(datagram + sizeof(header), work);
	order_with_peer();
	syscall(SYS_sendto, qp->socket, datagram, sizeof(header) + length, MSG_DONTWAIT, &to, sizeof(to));
	return DAT_DTO_SUCCESS;
}

OUT_OF_LINE void datagram_send(struct qp *qp, struct slot *slot, const struct work *work, uint32_t length)
{
	struct requester *requester = &qp->requester;
	struct request *request = requester->vacant;

	note_key_use(qp);

	const DAT_DTO_COMPLETION_STATUS status = work->destination ? transmit(qp, work, length) : DAT_DTO_SUCCESS;

	requester->numbered++;
	if (status == DAT_DTO_SUCCESS && (work->flags & DAT_COMPLETION_SUPPRESS_FLAG))
		return;
	request->report = (struct report){ .completion = { .slot = slot, .status = status } };
	requester->oldest = requester->unsent = requester->vacant = request_after(&requester->records, request);
	cq_push(qp->request_cq, NULL, &request->report, false);
}

static DAT_DTO_COMPLETION_STATUS land(struct qp *qp, const uint8_t *bytes, uint32_t size)
{
	struct receive *receive = qp->responder.claimed;
	struct parts parts;

	if (size > receive->room)
		return DAT_DTO_ERR_LOCAL_LENGTH;
	if (!qp_locate_receive(qp, 0, size, &parts) || !qp_copy_in(qp, &parts, bytes, size - TAIL))
		return DAT_DTO_ERR_LOCAL_PROTECTION;
	receive->report.completion.length = size;
	return DAT_DTO_SUCCESS;
}

/* The kernel caps the socket's buffer, and drops what does not fit even though receives are posted. */
static COLD void report_drops(struct qp *qp)
{
	uint32_t info[SK_MEMINFO_VARS] = { 0 };

	getsockopt(qp->socket, SOL_SOCKET, SO_MEMINFO, info, &(socklen_t){ sizeof(info) });
	if (info[SK_MEMINFO_DROPS] == qp->dropped_datagrams)
		return;
	qp->dropped_datagrams = info[SK_MEMINFO_DROPS];
	log_message(LOG_FAILED_OPERATIONS, "soft: UDP port %u has dropped %u datagrams so far", qp->port,
		    qp->dropped_datagrams);
	log_once(LOG_WARNINGS,
		 "soft: %u datagrams were dropped, because a socket's buffer of %u KiB was full (raise "
		 "net.core.rmem_max "
		 "with sysctl, up to %u)",
		 qp->dropped_datagrams, info[SK_MEMINFO_RCVBUF] / 1024, SOCKET_BUFFER);
}

void datagram_receive(struct qp *qp)
{
	uint8_t bytes[ROUTING_HEADER + MAX_DATAGRAM];
	uint8_t *datagram = bytes + ROUTING_HEADER - sizeof(struct header);
	const long most = sizeof(struct header) + MAX_DATAGRAM;

	for (uint32_t count = 0; count < DATAGRAMS_PER_LOOK; count++) {
		const long size =
			syscall(SYS_recvfrom, qp->socket, datagram, most, MSG_DONTWAIT | MSG_TRUNC, NULL, NULL);
		struct header header;

		if (size < 0)
			return;
		order_with_peer();
		qp->effort++;
		memcpy(&header, datagram, sizeof(header));
		if (size < (long)sizeof(header) || size > most ||
		    memcmp(header.magic, plain.magic, sizeof(header.magic)) != 0 || !responder_claim(qp))
			continue;
		memset(bytes, 0, ROUTING_HEADER);
		qp->responder.done++;
		responder_complete(qp, land(qp, bytes, (uint32_t)(datagram + size - bytes)),
				   header.flags & FRAME_SOLICITED);
	}
	report_drops(qp); /* only after a burst can the buffer have been full */
}
