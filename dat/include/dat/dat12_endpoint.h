/* DAT 1.2's endpoints, their shared receive queues and their requests. Programs include <dat/udat.h>. */
#ifndef DAT12_ENDPOINT_H
#define DAT12_ENDPOINT_H

#include <dat/dat12_common.h>

typedef struct dat12_ep_attr {
	DAT_SERVICE_TYPE service_type;
	DAT_VLEN max_message_size;
	DAT_VLEN max_rdma_size;
	DAT_QOS qos;
	DAT_COMPLETION_FLAGS recv_completion_flags;
	DAT_COMPLETION_FLAGS request_completion_flags;
	DAT_COUNT max_recv_dtos;
	DAT_COUNT max_request_dtos;
	DAT_COUNT max_recv_iov;
	DAT_COUNT max_request_iov;
	DAT_COUNT max_rdma_read_in;
	DAT_COUNT max_rdma_read_out;
	DAT_COUNT srq_soft_hw;
	DAT_COUNT max_rdma_read_iov;
	DAT_COUNT max_rdma_write_iov;
	DAT_COUNT ep_transport_specific_count;
	DAT_NAMED_ATTR *ep_transport_specific;
	DAT_COUNT ep_provider_specific_count;
	DAT_NAMED_ATTR *ep_provider_specific;
} DAT12_EP_ATTR;

typedef struct dat12_ep_param {
	DAT_IA_HANDLE ia_handle;
	DAT_EP_STATE ep_state;
	DAT_IA_ADDRESS_PTR local_ia_address_ptr;
	DAT_PORT_QUAL local_port_qual;
	DAT_IA_ADDRESS_PTR remote_ia_address_ptr;
	DAT_PORT_QUAL remote_port_qual;
	DAT_PZ_HANDLE pz_handle;
	DAT_EVD_HANDLE recv_evd_handle;
	DAT_EVD_HANDLE request_evd_handle;
	DAT_EVD_HANDLE connect_evd_handle;
	DAT_SRQ_HANDLE srq_handle;
	DAT12_EP_ATTR ep_attr;
} DAT12_EP_PARAM;

#define DAT12_SRQ_STATE_OPERATIONAL ((DAT_SRQ_STATE)0)
#define DAT12_SRQ_STATE_ERROR ((DAT_SRQ_STATE)1)

/* Copies an endpoint's attributes from either version to the other, but for the two lengths. */
#define DAT12_COPY_EP_ATTR(to, from)                                                                                   \
	do {                                                                                                           \
		(to)->service_type = (from)->service_type;                                                             \
		(to)->qos = (from)->qos;                                                                               \
		(to)->recv_completion_flags = (from)->recv_completion_flags;                                           \
		(to)->request_completion_flags = (from)->request_completion_flags;                                     \
		(to)->max_recv_dtos = (from)->max_recv_dtos;                                                           \
		(to)->max_request_dtos = (from)->max_request_dtos;                                                     \
		(to)->max_recv_iov = (from)->max_recv_iov;                                                             \
		(to)->max_request_iov = (from)->max_request_iov;                                                       \
		(to)->max_rdma_read_in = (from)->max_rdma_read_in;                                                     \
		(to)->max_rdma_read_out = (from)->max_rdma_read_out;                                                   \
		(to)->srq_soft_hw = (from)->srq_soft_hw;                                                               \
		(to)->max_rdma_read_iov = (from)->max_rdma_read_iov;                                                   \
		(to)->max_rdma_write_iov = (from)->max_rdma_write_iov;                                                 \
		(to)->ep_transport_specific_count = (from)->ep_transport_specific_count;                               \
		(to)->ep_transport_specific = (from)->ep_transport_specific;                                           \
		(to)->ep_provider_specific_count = (from)->ep_provider_specific_count;                                 \
		(to)->ep_provider_specific = (from)->ep_provider_specific;                                             \
	} while (0)

/* The same for its parameters, but for the attributes. */
#define DAT12_COPY_EP_PARAM(to, from)                                                                                  \
	do {                                                                                                           \
		(to)->ia_handle = (from)->ia_handle;                                                                   \
		(to)->ep_state = (from)->ep_state;                                                                     \
		(to)->local_ia_address_ptr = (from)->local_ia_address_ptr;                                             \
		(to)->local_port_qual = (from)->local_port_qual;                                                       \
		(to)->remote_ia_address_ptr = (from)->remote_ia_address_ptr;                                           \
		(to)->remote_port_qual = (from)->remote_port_qual;                                                     \
		(to)->pz_handle = (from)->pz_handle;                                                                   \
		(to)->recv_evd_handle = (from)->recv_evd_handle;                                                       \
		(to)->request_evd_handle = (from)->request_evd_handle;                                                 \
		(to)->connect_evd_handle = (from)->connect_evd_handle;                                                 \
		(to)->srq_handle = (from)->srq_handle;                                                                 \
	} while (0)

/* Returns whether the lengths that mask names fit. */
static __inline__ int dat12_narrow_ep_attr(DAT_EP_ATTR *to, const DAT12_EP_ATTR *from, DAT_EP_PARAM_MASK mask)
{
	DAT12_COPY_EP_ATTR(to, from);
	to->max_message_size = (DAT_SEG_LENGTH)from->max_message_size;
	to->max_rdma_size = (DAT_SEG_LENGTH)from->max_rdma_size;
	if ((mask & DAT_EP_FIELD_EP_ATTR_MAX_MESSAGE_SIZE) && dat12_is_too_long(from->max_message_size))
		return 0;
	return !(mask & DAT_EP_FIELD_EP_ATTR_MAX_RDMA_SIZE) || !dat12_is_too_long(from->max_rdma_size);
}

DAT12_CALL DAT_RETURN dat12_ep_modify(DAT_EP_HANDLE ep_handle, DAT_EP_PARAM_MASK mask, const DAT12_EP_PARAM *param)
{
	/* From the place of 2.0's comm up to the attributes, each bit is one higher there. */
	const DAT_EP_PARAM_MASK moved = DAT_EP_FIELD_SRQ_HANDLE - DAT_EP_FIELD_COMM;
	DAT_EP_PARAM narrow;

	if (param) {
		__builtin_memset(&narrow.comm, 0, sizeof(narrow.comm));
		/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): what mask leaves out may be unset. */
		DAT12_COPY_EP_PARAM(&narrow, param);
		if (!dat12_narrow_ep_attr(&narrow.ep_attr, &param->ep_attr, mask))
			return dat12_bad_argument(DAT_INVALID_ARG3);
	}
	return dat_ep_modify(ep_handle, (mask & ~moved) | (mask & moved) << 1, param ? &narrow : NULL);
}

DAT12_CALL DAT_RETURN dat12_ep_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE recv_evd_handle,
				      DAT_EVD_HANDLE request_evd_handle, DAT_EVD_HANDLE connect_evd_handle,
				      const DAT12_EP_ATTR *attr, DAT_EP_HANDLE *ep_handle)
{
	DAT_EP_ATTR narrow;

	if (attr && !dat12_narrow_ep_attr(&narrow, attr, DAT_EP_FIELD_EP_ATTR_ALL))
		return dat12_bad_argument(DAT_INVALID_ARG6);
	return dat_ep_create(ia_handle, pz_handle, recv_evd_handle, request_evd_handle, connect_evd_handle,
			     attr ? &narrow : NULL, ep_handle);
}

DAT12_CALL DAT_RETURN dat12_ep_create_with_srq(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle,
					       DAT_EVD_HANDLE recv_evd_handle, DAT_EVD_HANDLE request_evd_handle,
					       DAT_EVD_HANDLE connect_evd_handle, DAT_SRQ_HANDLE srq_handle,
					       const DAT12_EP_ATTR *attr, DAT_EP_HANDLE *ep_handle)
{
	DAT_EP_ATTR narrow;

	if (attr && !dat12_narrow_ep_attr(&narrow, attr, DAT_EP_FIELD_EP_ATTR_ALL))
		return dat12_bad_argument(DAT_INVALID_ARG7);
	return dat_ep_create_with_srq(ia_handle, pz_handle, recv_evd_handle, request_evd_handle, connect_evd_handle,
				      srq_handle, attr ? &narrow : NULL, ep_handle);
}

DAT12_CALL DAT_RETURN dat12_ep_query(DAT_EP_HANDLE ep_handle, DAT_EP_PARAM_MASK mask, DAT12_EP_PARAM *param)
{
	DAT_EP_PARAM found;
	const DAT_RETURN status = dat_ep_query(ep_handle, mask ? DAT_EP_FIELD_ALL : mask, param ? &found : NULL);

	if (status != DAT_SUCCESS || !mask || !param)
		return status;
	DAT12_COPY_EP_PARAM(param, &found);
	DAT12_COPY_EP_ATTR(&param->ep_attr, &found.ep_attr);
	param->ep_attr.max_message_size = found.ep_attr.max_message_size;
	param->ep_attr.max_rdma_size = found.ep_attr.max_rdma_size;
	return DAT_SUCCESS;
}

DAT12_CALL DAT_RETURN dat12_srq_query(DAT_SRQ_HANDLE srq_handle, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param)
{
	const DAT_RETURN status = dat_srq_query(srq_handle, mask ? DAT_SRQ_FIELD_ALL : mask, param);

	if (status == DAT_SUCCESS && mask && param)
		param->srq_state = param->srq_state == DAT_SRQ_STATE_OPERATIONAL ? DAT12_SRQ_STATE_OPERATIONAL
										 : DAT12_SRQ_STATE_ERROR;
	return status;
}

DAT12_CALL DAT_RETURN dat12_cr_reject(DAT_CR_HANDLE cr_handle)
{
	return dat_cr_reject(cr_handle, 0, NULL);
}

#endif
