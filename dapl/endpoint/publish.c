#include "dapl/endpoint/publish.h"

#include <inttypes.h>
#include <stdio.h>

#include "dapl/endpoint/ep.h"
#include "dapl/endpoint/sample.h"
#include "dapl/event/evd.h"
#include "dapl/event/stx.h"
#include "dapl/object/ia.h"
#include "dapl/util/cause.h"
#include "dapl/util/log.h"

static uint32_t number_of(const struct evd *evd)
{
	return evd ? evd->object.record->number : 0;
}

static void publish_peer(const struct ep *ep, struct ep_stats *stats)
{
	const struct connection_ends *ends = &ep->ends;

	stats->peer[0] = stats->fallback[0] = '\0';
	stats->peer_qualifier = ends->remote_qualifier;
	if (ends->remote_address.any.sa_family != AF_UNSPEC && !ep_has_datagrams(ep))
		ia_describe_address(ep->object.ia, &ends->remote_address, stats->peer);
	snprintf(stats->path, sizeof(stats->path), "%s", ends->attribute ? ends->attribute->value : "");
	if (ends->fallback.obstacle)
		describe_fallback(ends->fallback, stats->fallback, sizeof(stats->fallback));
}

void ep_publish_state(struct ep *ep)
{
	struct ep_stats *stats = ep_stats(ep);

	stats->has_datagrams = ep_has_datagrams(ep);
	stats->has_srq = ep->config.srq != NULL;
	stats->request_evd = number_of(ep->config.request_evd);
	stats->receive_evd = number_of(ep->config.receive_evd);
	stats->stx = ep->config.stx ? ep->config.stx->object.record->number : 0;
	stats->requests.depth = (uint32_t)ep->config.attr.max_request_dtos;
	stats->receives.depth = ep->config.srq ? 0 : (uint32_t)ep->config.attr.max_recv_dtos;
	if (stats->state_since && stats->state == ep->state)
		return;
	stats->state = ep->state;
	stats->state_since = clock_now();
	publish_peer(ep, stats);
	sample_soon(ep->object.ia);
}

static const char *describe_status(DAT_DTO_COMPLETION_STATUS status)
{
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

	return status < ARRAY_SIZE(causes) && causes[status] ? causes[status] : "the device gave no known cause";
}

static const char *reason_for(const struct ep *ep, DAT_EVENT_NUMBER number)
{
	switch (number) {
	case DAT_CONNECTION_EVENT_PEER_REJECTED:
		return "the peer's program rejected the request";
	case DAT_CONNECTION_EVENT_NON_PEER_REJECTED:
		return "nobody listens there, or the listener's EVD is full";
	case DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR:
		return "the requester gave up before the accept was complete";
	case DAT_CONNECTION_EVENT_TIMED_OUT:
		return "the request got no answer in time";
	case DAT_CONNECTION_EVENT_UNREACHABLE:
		return "the peer's host cannot be reached";
	case DAT_CONNECTION_EVENT_BROKEN:
		return "the connection broke";
	default:
		return ep->was_ended_by_peer ? "the peer disconnected or exited" : "this program disconnected";
	}
}

void ep_publish_end(const struct ep *ep, DAT_EVENT_NUMBER number)
{
	struct ia *ia = ep->object.ia;
	char peer[STATS_NAME_SIZE], reason[STATS_NAME_SIZE];

	ia_describe_address(ia, &ep->ends.remote_address, peer);
	snprintf(reason, sizeof(reason), "%s", reason_for(ep, number));
	if (ep_qp_error(ep) == QP_ERROR_FAILED) {
		const struct work_queue *queue =
			ep->requests.qp_error == QP_ERROR_FAILED ? &ep->requests : &ep->receives;

		snprintf(reason, sizeof(reason), "%s failed: %s", operation_traits[queue->failed_operation].name,
			 describe_status(queue->failure));
		log_message(LOG_FAILED_OPERATIONS, "%s (device %s, port %u, peer %s, qualifier %" PRIu64 ")", reason,
			    ia->info.limits.adapter_name, ia->info.port, peer, ep->ends.remote_qualifier);
		stats_note(&ia->stats, &ia->stats.header->errors, "endpoint %u: %s", ep->object.record->number, reason);
	}
	stats_note(&ia->stats, &ia->stats.header->endings, "endpoint %u, peer %s, qualifier %" PRIu64 ": %s",
		   ep->object.record->number, peer, ep->ends.remote_qualifier, reason);
}
