/* DAT 1.2's events, and the notification objects that tell of them. Programs include <dat/udat.h>. */
#ifndef DAT12_EVENT_H
#define DAT12_EVENT_H

#include <dat/dat12_common.h>

typedef struct dat12_dto_completion_event_data {
	DAT_EP_HANDLE ep_handle;
	DAT_DTO_COOKIE user_cookie;
	DAT_DTO_COMPLETION_STATUS status;
	DAT_VLEN transfered_length;
} DAT12_DTO_COMPLETION_EVENT_DATA;

typedef union dat12_event_data {
	DAT12_DTO_COMPLETION_EVENT_DATA dto_completion_event_data;
	DAT_RMR_BIND_COMPLETION_EVENT_DATA rmr_completion_event_data;
	DAT_CR_ARRIVAL_EVENT_DATA cr_arrival_event_data;
	DAT_CONNECTION_EVENT_DATA connect_event_data;
	DAT_ASYNCH_ERROR_EVENT_DATA asynch_error_event_data;
	DAT_SOFTWARE_EVENT_DATA software_event_data;
} DAT12_EVENT_DATA;

typedef struct dat12_event {
	DAT_EVENT_NUMBER event_number;
	DAT_EVD_HANDLE evd_handle;
	DAT12_EVENT_DATA event_data;
} DAT12_EVENT;

typedef struct dat12_cno_param {
	DAT_IA_HANDLE ia_handle;
	DAT_OS_WAIT_PROXY_AGENT agent;
} DAT12_CNO_PARAM;

static __inline__ void dat12_show_event(DAT12_EVENT *to, const DAT_EVENT *from)
{
	to->event_number = from->event_number;
	to->evd_handle = from->evd_handle;
	/* The two unions differ only in a transfer's length, and in what follows it. */
	__builtin_memcpy(&to->event_data, &from->event_data, sizeof(to->event_data));
	if (from->event_number == DAT_DTO_COMPLETION_EVENT)
		to->event_data.dto_completion_event_data.transfered_length =
			from->event_data.dto_completion_event_data.transfered_length;
}

DAT12_CALL DAT_RETURN dat12_evd_dequeue(DAT_EVD_HANDLE evd_handle, DAT12_EVENT *event)
{
	DAT_EVENT found;
	const DAT_RETURN status = dat_evd_dequeue(evd_handle, event ? &found : NULL);

	if (status == DAT_SUCCESS && event)
		dat12_show_event(event, &found);
	return status;
}

DAT12_CALL DAT_RETURN dat12_evd_wait(DAT_EVD_HANDLE evd_handle, DAT_TIMEOUT timeout, DAT_COUNT threshold,
				     DAT12_EVENT *event, DAT_COUNT *nmore)
{
	DAT_EVENT found;
	const DAT_RETURN status = dat_evd_wait(evd_handle, timeout, threshold, event ? &found : NULL, nmore);

	if (status == DAT_SUCCESS && event)
		dat12_show_event(event, &found);
	return status;
}

DAT12_CALL DAT_RETURN dat12_evd_post_se(DAT_EVD_HANDLE evd_handle, const DAT12_EVENT *event)
{
	DAT_EVENT posted;

	if (!event)
		return dat_evd_post_se(evd_handle, NULL);
	__builtin_memset(&posted, 0, sizeof(posted));
	posted.event_number = event->event_number;
	posted.event_data.software_event_data = event->event_data.software_event_data;
	return dat_evd_post_se(evd_handle, &posted);
}

DAT12_CALL DAT_RETURN dat12_cno_query(DAT_CNO_HANDLE cno_handle, DAT_CNO_PARAM_MASK mask, DAT12_CNO_PARAM *param)
{
	DAT_CNO_PARAM found;
	const DAT_RETURN status = dat_cno_query(cno_handle, mask ? DAT_CNO_FIELD_ALL : mask, param ? &found : NULL);

	if (status != DAT_SUCCESS || !mask || !param)
		return status;
	param->ia_handle = found.ia_handle;
	if (found.proxy_type == DAT_PROXY_TYPE_AGENT)
		param->agent = found.proxy.agent;
	else
		__builtin_memset(&param->agent, 0, sizeof(param->agent));
	return DAT_SUCCESS;
}

#endif
