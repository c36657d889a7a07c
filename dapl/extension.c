#include "dapl/extension.h"

#include <dat2/dat_ib_extensions.h>
#include <dat2/datx.h>

#include "dapl/counter_calls.h"
#include "dapl/endpoint/stx_calls.h"
#include "dapl/endpoint/ud_resolve.h"
#include "dapl/listen/name_calls.h"
#include "dapl/memory/allocation.h"
#include "dapl/memory/folded_key.h"
#include "dapl/post/layout.h"
#include "dapl/post/post.h"
#include "dapl/query.h"
#include "dapl/scalable/calls.h"
#include "dapl/tag/extension.h"
#include "dapl/util/status.h"

static DAT_RETURN post_atomic(DAT_EP_HANDLE ep_handle, enum operation operation, va_list arguments)
{
	struct work work = { .operation = operation, .segment_count = 1 };

	work.operand = va_arg(arguments, DAT_UINT64);
	if (operation == OPERATION_COMPARE_AND_SWAP)
		work.swap = va_arg(arguments, DAT_UINT64);
	work.segments = va_arg(arguments, DAT_LMR_TRIPLET *);
	const DAT_DTO_COOKIE cookie = va_arg(arguments, DAT_DTO_COOKIE);
	work.remote = va_arg(arguments, DAT_RMR_TRIPLET *);
	work.flags = va_arg(arguments, DAT_COMPLETION_FLAGS);
	return ep_post_extension(ep_handle, &work, cookie);
}

static DAT_RETURN post_write_immediate(DAT_EP_HANDLE ep_handle, va_list arguments)
{
	struct work work = { .operation = OPERATION_WRITE_IMMEDIATE };

	work.segment_count = (uint32_t)va_arg(arguments, DAT_COUNT);
	work.segments = va_arg(arguments, DAT_LMR_TRIPLET *);
	const DAT_DTO_COOKIE cookie = va_arg(arguments, DAT_DTO_COOKIE);
	work.remote = va_arg(arguments, DAT_RMR_TRIPLET *);
	work.operand = va_arg(arguments, DAT_UINT32);
	work.flags = va_arg(arguments, DAT_COMPLETION_FLAGS);
	return ep_post_extension(ep_handle, &work, cookie);
}

static DAT_RETURN post_datagram(DAT_EP_HANDLE ep_handle, va_list arguments)
{
	struct work work = { .operation = OPERATION_SEND_DATAGRAM };

	work.segment_count = (uint32_t)va_arg(arguments, DAT_COUNT);
	work.segments = va_arg(arguments, DAT_LMR_TRIPLET *);
	work.destination = va_arg(arguments, DAT_IB_ADDR_HANDLE *);
	const DAT_DTO_COOKIE cookie = va_arg(arguments, DAT_DTO_COOKIE);
	work.flags = va_arg(arguments, DAT_COMPLETION_FLAGS);
	return ep_post_extension(ep_handle, &work, cookie);
}

static DAT_RETURN open_query(const char *name, va_list arguments)
{
	DAT_IA_HANDLE *query_handle = va_arg(arguments, DAT_IA_HANDLE *);
	struct attribute_query query;

	query.ia_mask = va_arg(arguments, DAT_IA_ATTR_MASK);
	query.ia = va_arg(arguments, DAT_IA_ATTR *);
	query.provider_mask = va_arg(arguments, DAT_PROVIDER_ATTR_MASK);
	query.provider = va_arg(arguments, DAT_PROVIDER_ATTR *);
	return query_open(name, query_handle, &query);
}

static DAT_RETURN report_counters(DAT_HANDLE handle, bool printing, va_list arguments)
{
	const int counter = va_arg(arguments, int);
	DAT_UINT64 *values = printing ? NULL : va_arg(arguments, DAT_UINT64 *);
	const bool reset = va_arg(arguments, int);

	return printing ? counters_print(handle, counter, reset) : counters_query(handle, counter, values, reset);
}

static DAT_RETURN allocate(DAT_IA_HANDLE ia_handle, va_list arguments)
{
	const DAT_VLEN length = va_arg(arguments, DAT_VLEN);

	return allocation_create(ia_handle, length, va_arg(arguments, void **));
}

static OUT_OF_LINE DAT_RETURN dispatch(DAT_HANDLE handle, DAT_EXTENDED_OP op, va_list arguments)
{
	switch (op) {
	case DAT_IB_FETCH_AND_ADD_OP:
		return post_atomic(handle, OPERATION_FETCH_AND_ADD, arguments);
	case DAT_IB_CMP_AND_SWAP_OP:
		return post_atomic(handle, OPERATION_COMPARE_AND_SWAP, arguments);
	case DAT_IB_RDMA_WRITE_IMMED_OP:
		return post_write_immediate(handle, arguments);
	case DAT_IB_UD_SEND_OP:
		return post_datagram(handle, arguments);
	case DAT_IB_UD_CM_FREE_OP:
		return ud_resolve_free_record(handle, va_arg(arguments, DAT_CONTEXT));
	case DAT_IB_UD_AH_FREE_OP:
		return ud_resolve_free_address(handle, va_arg(arguments, DAT_IB_ADDR_HANDLE *));
	case DAT_IB_OPEN_QUERY_OP:
		return open_query(handle, arguments);
	case DAT_IB_CLOSE_QUERY_OP:
		return query_close(handle);
	case DAT_IB_QUERY_COUNTERS_OP:
	case DAT_IB_PRINT_COUNTERS_OP:
		return report_counters(handle, op == DAT_IB_PRINT_COUNTERS_OP, arguments);
	case DAT_IB_START_COUNTERS_OP:
	case DAT_IB_STOP_COUNTERS_OP:
		return counters_switch(handle, va_arg(arguments, DAT_IA_COUNTER_TYPE), op == DAT_IB_START_COUNTERS_OP);
	case DATX_MEMORY_ALLOC_OP:
		return allocate(handle, arguments);
	case DATX_MEMORY_FREE_OP:
		return allocation_free(handle, va_arg(arguments, void *));
	case DATX_NAME_PUBLISH_OP:
	case DATX_NAME_WITHDRAW_OP:
	case DATX_NAME_RESOLVE_OP:
		return name_extension(handle, (DATX_OP)op, arguments);
	case DATX_POST_WRITE_LAYOUT_OP:
		return ep_post_layout(handle, OPERATION_WRITE, arguments);
	case DATX_POST_READ_LAYOUT_OP:
		return ep_post_layout(handle, OPERATION_READ, arguments);
	case DATX_KEY_FOLD_OP:
		return folded_key_create(handle, arguments);
	case DATX_KEY_FREE_OP:
		return folded_key_free(handle);
	case DATX_SEP_CREATE_OP:
	case DATX_SEP_LISTEN_OP:
	case DATX_SEP_CONNECT_OP:
	case DATX_SEP_ACCEPT_OP:
	case DATX_SEP_DISCONNECT_OP:
	case DATX_SEP_FREE_OP:
		return sep_extension(handle, (DATX_OP)op, arguments);
	case DATX_STX_CREATE_OP:
	case DATX_STX_EP_CREATE_OP:
	case DATX_STX_QUERY_OP:
	case DATX_STX_FREE_OP:
		return stx_extension(handle, (DATX_OP)op, arguments);
	default:
		/* Collectives need a vendor's offload library. */
		if (op >= DAT_IB_COLLECTIVE_CREATE_MEMBER_OP && op <= DAT_IB_COLLECTIVE_BARRIER_OP)
			return not_supported();
		return failure(DAT_NOT_IMPLEMENTED, DAT_NO_SUBTYPE);
	}
}

DAT_RETURN dapl_extensions(DAT_HANDLE handle, DAT_EXTENDED_OP op, va_list arguments)
{
	return is_tag_op(op) ? tag_extension(handle, (DATX_OP)op, arguments) : dispatch(handle, op, arguments);
}
