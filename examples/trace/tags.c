/* The calls of tag matching. They carry handles among their arguments. */
#include "trace.h"

#include <dat2/datx.h>
#include <string.h>

static const DATX_BUFFER *inner_buffer(const DATX_BUFFER *buffer, DATX_BUFFER *copy)
{
	if (!buffer)
		return NULL;
	*copy = (DATX_BUFFER){ inner(buffer->lmr), buffer->address, buffer->length };
	return copy;
}

static const DATX_MATCH *inner_match(const DATX_MATCH *match, DATX_MATCH *copy)
{
	if (!match)
		return NULL;
	*copy = (DATX_MATCH){ inner(match->source), match->tag, match->ignore };
	return copy;
}

static DAT_RETURN create_queue(DAT_PZ_HANDLE pz, va_list arguments)
{
	DAT_EVD_HANDLE evd = va_arg(arguments, DAT_EVD_HANDLE);
	const DATX_TAGQ_ATTR *attr = va_arg(arguments, const DATX_TAGQ_ATTR *);
	DATX_TAGQ_HANDLE *tagq = va_arg(arguments, DATX_TAGQ_HANDLE *);

	return adopt(pz, tagq, datx_tagq_free, datx_tagq_create(inner(pz), inner(evd), attr, tagq));
}

static DAT_RETURN create_ep(DATX_TAGQ_HANDLE tagq, va_list arguments)
{
	DAT_EVD_HANDLE evd = va_arg(arguments, DAT_EVD_HANDLE);
	const DAT_COUNT max_sends = va_arg(arguments, DAT_COUNT);
	DAT_EP_HANDLE *ep = va_arg(arguments, DAT_EP_HANDLE *);

	return adopt(tagq, ep, dat_ep_free, datx_tag_ep_create(inner(tagq), inner(evd), max_sends, ep));
}

static DAT_RETURN send_tagged(DAT_EP_HANDLE ep, va_list arguments)
{
	DATX_BUFFER copy;
	const DATX_BUFFER *from = inner_buffer(va_arg(arguments, const DATX_BUFFER *), &copy);
	const DAT_UINT64 tag = va_arg(arguments, DAT_UINT64);
	const DAT_BOOLEAN until_matched = va_arg(arguments, DAT_BOOLEAN);
	const DAT_DTO_COOKIE cookie = va_arg(arguments, DAT_DTO_COOKIE);

	return datx_tag_send(inner(ep), from, tag, until_matched, cookie, va_arg(arguments, DAT_COMPLETION_FLAGS));
}

static DAT_RETURN receive(DATX_TAGQ_HANDLE tagq, va_list arguments)
{
	DATX_BUFFER buffer_copy;
	DATX_MATCH match_copy;
	const DATX_BUFFER *to = inner_buffer(va_arg(arguments, const DATX_BUFFER *), &buffer_copy);
	const DATX_MATCH *match = inner_match(va_arg(arguments, const DATX_MATCH *), &match_copy);

	return datx_tag_recv(inner(tagq), to, match, va_arg(arguments, DAT_DTO_COOKIE));
}

static DAT_RETURN probe(DATX_TAGQ_HANDLE tagq, va_list arguments)
{
	DATX_MATCH copy;
	const DATX_MATCH *match = inner_match(va_arg(arguments, const DATX_MATCH *), &copy);
	const DAT_BOOLEAN claim = va_arg(arguments, DAT_BOOLEAN);
	DATX_TAG_INFO *info = va_arg(arguments, DATX_TAG_INFO *);
	const DAT_RETURN status = datx_tag_probe(inner(tagq), match, claim, info);

	if (status == DAT_SUCCESS)
		info->source = outer(table_of(tagq), info->source);
	return status;
}

static DAT_RETURN receive_claimed(DATX_TAGQ_HANDLE tagq, va_list arguments)
{
	DATX_BUFFER copy;
	const DATX_BUFFER *to = inner_buffer(va_arg(arguments, const DATX_BUFFER *), &copy);
	const DAT_UINT64 claim = va_arg(arguments, DAT_UINT64);

	return datx_tag_recv_claimed(inner(tagq), to, claim, va_arg(arguments, DAT_DTO_COOKIE));
}

extension_call *find_tag_call(DAT_EXTENDED_OP operation)
{
	switch (operation) {
	case DATX_TAGQ_CREATE_OP:
		return create_queue;
	case DATX_TAG_EP_CREATE_OP:
		return create_ep;
	case DATX_TAG_SEND_OP:
		return send_tagged;
	case DATX_TAG_RECV_OP:
		return receive;
	case DATX_TAG_PROBE_OP:
		return probe;
	case DATX_TAG_RECV_CLAIMED_OP:
		return receive_claimed;
	default:
		return NULL;
	}
}

void tag_event_to_outer(const DAT_PROVIDER *table, DAT_EVENT *event)
{
	DAT_DTO_COMPLETION_EVENT_DATA *transfer = &event->event_data.dto_completion_event_data;
	DATX_TAG_INFO info;

	if (event->event_number != DATX_TAG_SEND_EVENT && event->event_number != DATX_TAG_RECV_EVENT)
		return;
	transfer->ep_handle = outer(table, transfer->ep_handle);
	memcpy(&info, event->event_extension_data, sizeof(info));
	info.source = outer(table, info.source);
	memcpy(event->event_extension_data, &info, sizeof(info));
}
