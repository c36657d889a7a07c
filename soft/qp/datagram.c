#include "soft/qp/datagram.h"

#include <stdlib.h>

#include "dapl/net/address.h"
#include "dapl/util/close_on_fork.h"
#include "soft/qp/regions.h"

bool datagram_open(struct qp *qp)
{
	const int fd = udp_open(&qp->channel.udp, qp->device->address);

	if (fd < 0 || qp_attach(qp, fd, NULL, NULL))
		return fd >= 0;
	close_on_fork_close_socket(fd);
	return false;
}

void transport_address_destroy(struct ibv_ah *address)
{
	free(address);
}

static DAT_DTO_COMPLETION_STATUS transmit(const struct qp *qp, const struct work *work, uint32_t length)
{
	const union address to = address_with_port(work->destination->ah->address, (uint16_t)work->destination->qpn);
	struct iov_list iov;

	if (length > qp->requester.max_inline && !qp_locate(qp, work->segments, 0, length, RIGHT_LOCAL_READ, &iov))
		return DAT_DTO_ERR_LOCAL_PROTECTION;
	udp_send(&qp->channel, &to, work, length);
	return DAT_DTO_SUCCESS;
}

OUT_OF_LINE void datagram_send(struct qp *qp, struct slot *slot, const struct work *work, uint32_t length)
{
	note_key_use(qp);
	qp->requester.numbered++;
	requester_complete_at_once(qp, slot, work->flags,
				   work->destination ? transmit(qp, work, length) : DAT_DTO_SUCCESS);
}

static DAT_DTO_COMPLETION_STATUS copy_in_fragment(struct qp *qp, const uint8_t *bytes, uint32_t size)
{
	struct recv_wqe *receive = qp->responder.claimed;
	struct iov_list iov;

	if (size > receive->room)
		return DAT_DTO_ERR_LOCAL_LENGTH;
	if (!qp_locate_receive(qp, 0, size, &iov) || !channel_copy_in(&qp->channel, &iov, bytes, size - LAST_BYTES))
		return DAT_DTO_ERR_LOCAL_PROTECTION;
	receive->cqe.completion.length = size;
	return DAT_DTO_SUCCESS;
}

void channel_report_datagram(struct channel *channel, const uint8_t *bytes, uint32_t size, bool solicited)
{
	struct qp *qp = qp_of(channel);

	if (!responder_claim(qp))
		return;
	qp->responder.done++;
	responder_complete(qp, copy_in_fragment(qp, bytes, size), solicited);
}
