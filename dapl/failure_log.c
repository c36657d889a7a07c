#include "dapl/failure_log.h"

#include <inttypes.h>

#include "dapl/ep.h"
#include "dapl/ia.h"
#include "dapl/interface.h"
#include "dapl/log.h"

static const char *const operations[] = {
	[OPERATION_SEND] = "send",
	[OPERATION_WRITE] = "RDMA write",
	[OPERATION_READ] = "RDMA read",
	[OPERATION_RECEIVE] = "receive",
	[OPERATION_WRITE_IMMEDIATE] = "RDMA write with immediate data",
	[OPERATION_FETCH_AND_ADD] = "fetch-and-add",
	[OPERATION_COMPARE_AND_SWAP] = "compare-and-swap",
	[OPERATION_BIND] = "bind",
	[OPERATION_PROBE] = "keep-alive",
};

static const char *const causes[] = {
	[DAT_DTO_ERR_LOCAL_LENGTH] = "the message is too long",
	[DAT_DTO_ERR_LOCAL_EP] = "the endpoint cannot do it",
	[DAT_DTO_ERR_LOCAL_PROTECTION] = "a local key, range or right is wrong",
	[DAT_DTO_ERR_BAD_RESPONSE] = "the peer's answer made no sense",
	[DAT_DTO_ERR_REMOTE_ACCESS] = "the remote key, range or right is wrong",
	[DAT_DTO_ERR_REMOTE_RESPONDER] = "the peer could not do it",
	[DAT_DTO_ERR_TRANSPORT] = "the peer did not answer",
	[DAT_DTO_ERR_RECEIVER_NOT_READY] = "the peer posted no receive in time",
	[DAT_RMR_OPERATION_FAILED] = "the device refused it",
};

void log_failed_operation(const struct ep *ep)
{
	const struct adapter_info *info = &ep->object.ia->info;
	const struct work_queue *queue = ep->requests.health == FAILED ? &ep->requests : &ep->receives;
	char peer[2 * ADDRESS_TEXT_SIZE];

	if (info->describe_address)
		info->describe_address(&ep->ends.remote_address, peer, sizeof(peer));
	else
		address_text(&ep->ends.remote_address, peer);
	log_message(LOG_FAILED_OPERATIONS, "%s failed: %s (device %s, port %u, peer %s, qualifier %" PRIu64 ")",
		    operations[queue->failed_operation], causes[queue->failure], info->limits.adapter_name, info->port,
		    peer, ep->ends.remote_qualifier);
}
