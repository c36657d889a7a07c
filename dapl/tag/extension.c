#include "dapl/tag/extension.h"

#include "dapl/tag/tag.h"

/* The order in which a call's arguments are evaluated is unspecified, so each but the last is read beforehand. */

static DAT_RETURN create_queue(DAT_PZ_HANDLE pz, va_list arguments)
{
	DAT_EVD_HANDLE evd = va_arg(arguments, DAT_EVD_HANDLE);
	const DATX_TAGQ_ATTR *attr = va_arg(arguments, const DATX_TAGQ_ATTR *);

	return tagq_create(pz, evd, attr, va_arg(arguments, DATX_TAGQ_HANDLE *));
}

static DAT_RETURN create_endpoint(DATX_TAGQ_HANDLE tagq, va_list arguments)
{
	DAT_EVD_HANDLE connect_evd = va_arg(arguments, DAT_EVD_HANDLE);
	const DAT_COUNT max_sends = va_arg(arguments, DAT_COUNT);

	return tag_ep_create(tagq, connect_evd, max_sends, va_arg(arguments, DAT_EP_HANDLE *));
}

static HOT_PATH OUT_OF_LINE DAT_RETURN post_send(DAT_EP_HANDLE ep, va_list arguments)
{
	const DATX_BUFFER *from = va_arg(arguments, const DATX_BUFFER *);
	const uint64_t tag = va_arg(arguments, DAT_UINT64);
	const bool until_matched = va_arg(arguments, DAT_BOOLEAN);
	const DAT_DTO_COOKIE cookie = va_arg(arguments, DAT_DTO_COOKIE);

	return tag_send(ep, from, tag, until_matched, cookie, va_arg(arguments, DAT_COMPLETION_FLAGS));
}

static HOT_PATH OUT_OF_LINE DAT_RETURN post_receive(DATX_TAGQ_HANDLE tagq, va_list arguments)
{
	const DATX_BUFFER *to = va_arg(arguments, const DATX_BUFFER *);
	const DATX_MATCH *match = va_arg(arguments, const DATX_MATCH *);

	return tag_receive(tagq, to, match, va_arg(arguments, DAT_DTO_COOKIE));
}

static DAT_RETURN probe(DATX_TAGQ_HANDLE tagq, va_list arguments)
{
	const DATX_MATCH *match = va_arg(arguments, const DATX_MATCH *);
	const bool claims = va_arg(arguments, DAT_BOOLEAN);

	return tag_probe(tagq, match, claims, va_arg(arguments, DATX_TAG_INFO *));
}

static DAT_RETURN receive_claimed(DATX_TAGQ_HANDLE tagq, va_list arguments)
{
	const DATX_BUFFER *to = va_arg(arguments, const DATX_BUFFER *);
	const uint64_t claim = va_arg(arguments, DAT_UINT64);

	return tag_receive_claimed(tagq, to, claim, va_arg(arguments, DAT_DTO_COOKIE));
}

static OUT_OF_LINE DAT_RETURN dispatch(DAT_HANDLE handle, DATX_OP op, va_list arguments)
{
	switch (op) {
	case DATX_TAGQ_CREATE_OP:
		return create_queue(handle, arguments);
	case DATX_TAGQ_FREE_OP:
		return tagq_free(handle);
	case DATX_TAG_EP_CREATE_OP:
		return create_endpoint(handle, arguments);
	case DATX_TAG_PROBE_OP:
		return probe(handle, arguments);
	case DATX_TAG_RECV_CLAIMED_OP:
		return receive_claimed(handle, arguments);
	default:
		return tag_cancel(handle, va_arg(arguments, DAT_DTO_COOKIE));
	}
}

/* The two calls of the data path go first, and save no registers for the others. */
DAT_RETURN tag_extension(DAT_HANDLE handle, DATX_OP op, va_list arguments)
{
	if (op == DATX_TAG_SEND_OP)
		return post_send(handle, arguments);
	return op == DATX_TAG_RECV_OP ? post_receive(handle, arguments) : dispatch(handle, op, arguments);
}
