/* An endpoint's PZ, EVDs and attributes: defaults, changes and checks. */
#include <dat2/dat_ib_extensions.h>
#include <sys/param.h>

#include "dapl/endpoint/ep.h"
#include "dapl/event/evd.h"
#include "dapl/event/srq.h"
#include "dapl/event/stx.h"
#include "dapl/memory/pz.h"
#include "dapl/object/ia.h"
#include "dapl/util/status.h"

enum {
	DEFAULT_DEPTH = 16,
	DEFAULT_SEGMENTS = 4,
	DEFAULT_READS = 4
};

#define FIELD(mask, member)                                                                                            \
	{                                                                                                              \
		DAT_EP_FIELD_EP_ATTR_##mask, offsetof(DAT_EP_ATTR, member), sizeof(((DAT_EP_ATTR *)0)->member)         \
	}

/* The named attributes are left out, since their memory is the consumer's. */
static const struct field {
	DAT_EP_PARAM_MASK mask;
	size_t offset;
	size_t size;
} fields[] = {
	FIELD(SERVICE_TYPE, service_type),
	FIELD(MAX_MESSAGE_SIZE, max_message_size),
	FIELD(MAX_RDMA_SIZE, max_rdma_size),
	FIELD(QOS, qos),
	FIELD(RECV_COMPLETION_FLAGS, recv_completion_flags),
	FIELD(REQUEST_COMPLETION_FLAGS, request_completion_flags),
	FIELD(MAX_RECV_DTOS, max_recv_dtos),
	FIELD(MAX_REQUEST_DTOS, max_request_dtos),
	FIELD(MAX_RECV_IOV, max_recv_iov),
	FIELD(MAX_REQUEST_IOV, max_request_iov),
	FIELD(MAX_RDMA_READ_IN, max_rdma_read_in),
	FIELD(MAX_RDMA_READ_OUT, max_rdma_read_out),
	FIELD(SRQ_SOFT_HW, srq_soft_hw),
	FIELD(MAX_RDMA_READ_IOV, max_rdma_read_iov),
	FIELD(MAX_RDMA_WRITE_IOV, max_rdma_write_iov),
};

struct ep_config ep_config_default(const struct ia *ia)
{
	struct ep_config config = { 0 };

	config.attr.service_type = DAT_SERVICE_TYPE_RC;
	config.attr.qos = DAT_QOS_BEST_EFFORT;
	config.attr.recv_completion_flags = DAT_COMPLETION_EVD_THRESHOLD_FLAG;
	config.attr.request_completion_flags = DAT_COMPLETION_EVD_THRESHOLD_FLAG;
	config.attr.max_rdma_read_in = MIN(DEFAULT_READS, ia->info.limits.max_rdma_read_per_ep_in);
	config.attr.max_rdma_read_out = MIN(DEFAULT_READS, ia->info.limits.max_rdma_read_per_ep_out);
	return config;
}

/* False if the handle is neither null nor an EVD for that stream. */
static bool choose_evd(const struct ia *ia, DAT_EVD_HANDLE handle, DAT_EVD_FLAGS stream, struct evd **evd)
{
	*evd = evd_find_for(ia, handle, stream);
	return *evd || !handle;
}

static DAT_RETURN change_objects(const struct ia *ia, struct ep_config *config, DAT_EP_PARAM_MASK mask,
				 const DAT_EP_PARAM *param)
{
	if (mask & DAT_EP_FIELD_PZ_HANDLE) {
		config->pz = pz_find(ia, param->pz_handle);
		if (param->pz_handle && !config->pz)
			return bad_handle(DAT_INVALID_HANDLE_PZ);
	}
	if ((mask & DAT_EP_FIELD_RECV_EVD_HANDLE) &&
	    !choose_evd(ia, param->recv_evd_handle, DAT_EVD_DTO_FLAG, &config->receive_evd))
		return bad_handle(DAT_INVALID_HANDLE_EVD_RECV);
	if ((mask & DAT_EP_FIELD_REQUEST_EVD_HANDLE) &&
	    !choose_evd(ia, param->request_evd_handle, DAT_EVD_DTO_FLAG, &config->request_evd))
		return bad_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
	if ((mask & DAT_EP_FIELD_CONNECT_EVD_HANDLE) &&
	    !choose_evd(ia, param->connect_evd_handle, DAT_EVD_CONNECTION_FLAG, &config->connect_evd))
		return bad_handle(DAT_INVALID_HANDLE_EVD_CONN);
	return DAT_SUCCESS;
}

/* A size that the caller does not set follows its queue's EVD: 0 without one, and the default with a new one. */
static void follow_evd(const struct evd *evd, DAT_COUNT *size, DAT_COUNT usual, DAT_COUNT limit)
{
	if (!evd)
		*size = 0;
	else if (*size == 0)
		*size = MIN(usual, limit);
}

static void change_attributes(const DAT_IA_ATTR *limits, struct ep_config *config, DAT_EP_PARAM_MASK mask,
			      const DAT_EP_ATTR *given)
{
	DAT_EP_ATTR *attr = &config->attr;

	follow_evd(config->receive_evd, &attr->max_recv_dtos, DEFAULT_DEPTH, limits->max_dto_per_ep);
	follow_evd(config->receive_evd, &attr->max_recv_iov, DEFAULT_SEGMENTS, limits->max_iov_segments_per_dto);
	follow_evd(config->request_evd, &attr->max_request_dtos, DEFAULT_DEPTH,
		   config->stx ? MIN((DAT_COUNT)config->stx->depth, limits->max_dto_per_ep) : limits->max_dto_per_ep);
	follow_evd(config->request_evd, &attr->max_request_iov, DEFAULT_SEGMENTS, limits->max_iov_segments_per_dto);
	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++)
		if (mask & field->mask)
			memcpy((char *)attr + field->offset, (const char *)given + field->offset, field->size);
}

/* Programs leave these limits at 0, and still expect to use what they limit. */
static void replace_zeros(const DAT_IA_ATTR *limits, struct ep_config *config)
{
	DAT_EP_ATTR *attr = &config->attr;

	if (!attr->max_message_size)
		attr->max_message_size = limits->max_message_size;
	if (!attr->max_rdma_size)
		attr->max_rdma_size = limits->max_rdma_size;
	if (config->receive_evd && !config->srq && !attr->max_recv_iov)
		attr->max_recv_iov = MIN(DEFAULT_SEGMENTS, limits->max_iov_segments_per_dto);
	follow_evd(config->request_evd, &attr->max_request_iov, DEFAULT_SEGMENTS, limits->max_iov_segments_per_dto);
	if (!attr->max_rdma_read_iov)
		attr->max_rdma_read_iov = MIN(attr->max_request_iov, limits->max_iov_segments_per_rdma_read);
	if (!attr->max_rdma_write_iov)
		attr->max_rdma_write_iov = MIN(attr->max_request_iov, limits->max_iov_segments_per_rdma_write);
}

#define WITHIN(member, limit) within_limit(#member, attr->member, limits->limit)

static bool fits_adapter(const struct ep_config *config, const DAT_IA_ATTR *limits)
{
	const DAT_EP_ATTR *attr = &config->attr;
	const bool receives_fit = config->srq || (WITHIN(max_recv_dtos, max_dto_per_ep) &&
						  WITHIN(max_recv_iov, max_iov_segments_per_dto));

	return receives_fit && WITHIN(max_message_size, max_message_size) && WITHIN(max_rdma_size, max_rdma_size) &&
	       WITHIN(max_request_dtos, max_dto_per_ep) && WITHIN(max_request_iov, max_iov_segments_per_dto) &&
	       WITHIN(max_rdma_read_in, max_rdma_read_per_ep_in) && WITHIN(max_rdma_read_out, max_rdma_read_per_ep_out);
}

static bool fits_evds(const struct ep_config *config)
{
	const DAT_EP_ATTR *attr = &config->attr;
	const bool receives_fit = config->receive_evd ? attr->max_recv_dtos != 0 : !attr->max_recv_dtos;
	const bool requests_fit =
		config->request_evd ? attr->max_request_dtos != 0 : !attr->max_request_dtos && !attr->max_request_iov;

	return (receives_fit || config->srq) && requests_fit &&
	       (!config->stx ||
		(config->request_evd == config->stx->evd && (uint32_t)attr->max_request_dtos <= config->stx->depth));
}

/* DAPL 2.1.10 never read the two limits on RDMA segments, so its programs may leave anything there. */
static void clamp_rdma_segments(const DAT_IA_ATTR *limits, DAT_EP_ATTR *attr)
{
	attr->max_rdma_read_iov = MIN(MAX(attr->max_rdma_read_iov, 0), limits->max_iov_segments_per_dto);
	attr->max_rdma_write_iov = MIN(MAX(attr->max_rdma_write_iov, 0), limits->max_iov_segments_per_dto);
}

/* Even an endpoint that only receives must learn that its peer is gone. */
static DAT_RETURN provide_for_keepalives(struct ia *ia, struct ep_config *config)
{
	const bool needs_evd =
		ia->keepalive_time && config->pz && !config->request_evd && !ep_config_has_datagrams(config);
	const DAT_RETURN ret =
		needs_evd && !ia->keepalive_evd ? evd_new(ia, 1, DAT_EVD_DTO_FLAG, &ia->keepalive_evd) : DAT_SUCCESS;

	config->keepalive_evd = needs_evd ? ia->keepalive_evd : NULL;
	return ret;
}

DAT_RETURN ep_config_change(struct ia *ia, struct ep_config *config, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param,
			    unsigned int attr_position)
{
	const DAT_IA_ATTR *limits = &ia->info.limits;
	const DAT_EP_ATTR *attr = &config->attr;
	const DAT_RETURN ret = change_objects(ia, config, mask, param);

	if (ret != DAT_SUCCESS)
		return ret;
	change_attributes(limits, config, mask, &param->ep_attr);

	const bool datagrams = attr->service_type == (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;

	if (datagrams && !ia->info.max_datagram)
		return not_supported();
	if ((attr->service_type != DAT_SERVICE_TYPE_RC && !datagrams) ||
	    (attr->recv_completion_flags & DAT_COMPLETION_SUPPRESS_FLAG) || !fits_adapter(config, limits) ||
	    !fits_evds(config) ||
	    ((mask & DAT_EP_FIELD_EP_ATTR_TRANSPORT_SPECIFIC_ATTR) &&
	     !path_options_read(&config->path, &param->ep_attr)))
		return bad_argument(attr_position);
	clamp_rdma_segments(limits, &config->attr);
	replace_zeros(limits, config);
	if (datagrams)
		config->attr.max_message_size = MIN(attr->max_message_size, ia->info.max_datagram);
	return provide_for_keepalives(ia, config);
}

/* The extra requests that a queue full of the longest reads would be split into, if the device has room for them. */
static uint32_t spare_for_split_reads(const struct adapter_info *info, const struct queue_attr *requests)
{
	const uint64_t wanted = (uint64_t)requests->depth * extra_read_wrs(info, requests->max_segments);

	return wanted ? (uint32_t)MIN(wanted, info->max_device_depth - requests->depth) : 0;
}

struct qp_init_attr ep_config_init_attr(const struct ep_config *config)
{
	const DAT_EP_ATTR *attr = &config->attr;
	const DAT_COUNT rdma_segments = MAX(attr->max_rdma_read_iov, attr->max_rdma_write_iov);
	struct qp_init_attr init_attr = {
		.domain = config->pz ? config->pz->domain : NULL,
		.datagrams = ep_config_has_datagrams(config),
		.takes_in_place = config->owner != NULL,
	};

	if (config->request_evd)
		init_attr.requests = (struct queue_attr){
			.cq = config->request_evd->cq,
			.depth = (uint32_t)attr->max_request_dtos + HIDDEN_REQUESTS,
			.max_segments = (uint32_t)MAX(attr->max_request_iov, rdma_segments),
			.shares_slots = config->stx != NULL,
		};
	else if (config->keepalive_evd)
		init_attr.requests = (struct queue_attr){ .cq = config->keepalive_evd->cq, .depth = 1 };
	if (config->request_evd && !init_attr.datagrams)
		init_attr.requests.spare =
			spare_for_split_reads(&config->request_evd->object.ia->info, &init_attr.requests);
	if (config->receive_evd && config->srq) {
		init_attr.receives.cq = config->receive_evd->cq;
		init_attr.transport_srq = config->srq->transport_srq;
	} else if (config->receive_evd) {
		init_attr.receives = (struct queue_attr){
			.cq = config->receive_evd->cq,
			.depth = (uint32_t)attr->max_recv_dtos,
			.max_segments = (uint32_t)attr->max_recv_iov,
		};
	}
	return init_attr;
}
