#include "test/support/event.h"

#include "test/support/clock.h"

#include <inttypes.h>

static void check_equal(struct place place, const char *what, uint64_t actual, uint64_t expected)
{
	if (actual != expected)
		fail_at(place, "%s is %#" PRIx64 ", expected %#" PRIx64, what, actual, expected);
}

DAT_EVENT next_event_at(struct place place, DAT_EVD_HANDLE evd)
{
	const uint64_t start = now();
	DAT_EVENT event;
	DAT_COUNT more;

	prefill(event);
	check_status(place, "dat_evd_wait", dat_evd_wait(evd, TEST_TIMEOUT, 1, &event, &more), DAT_SUCCESS, UINT32_MAX);
	if (now() - start >= TEST_TIMEOUT)
		fail_at(place, "the event did not wake the waiter, which found it at its time-out");
	check_equal(place, "evd_handle", (uintptr_t)event.evd_handle, (uintptr_t)evd);
	return event;
}

DAT_EVENT poll_event_at(struct place place, DAT_EVD_HANDLE evd)
{
	const uint64_t start = now();
	DAT_RETURN status;
	DAT_EVENT event;

	prefill(event);
	do
		status = dat_evd_dequeue(evd, &event);
	while (DAT_GET_TYPE(status) == DAT_QUEUE_EMPTY && now() - start < TEST_TIMEOUT);
	check_status(place, "dat_evd_dequeue", status, DAT_SUCCESS, UINT32_MAX);
	check_equal(place, "evd_handle", (uintptr_t)event.evd_handle, (uintptr_t)evd);
	return event;
}

DAT_EVENT expect_event_at(struct place place, DAT_EVD_HANDLE evd, uint32_t number)
{
	const DAT_EVENT event = next_event_at(place, evd);

	check_equal(place, "event_number", event.event_number, number);
	return event;
}

DAT_CONNECTION_EVENT_DATA expect_connection_event_at(struct place place, const struct side *side, uint32_t number)
{
	const DAT_CONNECTION_EVENT_DATA data =
		expect_event_at(place, side->connect_evd, number).event_data.connect_event_data;

	check_equal(place, "ep_handle", (uintptr_t)data.ep_handle, (uintptr_t)side->ep);
	if (is_prefilled(data.private_data_size) || is_prefilled(data.private_data))
		fail_at(place, "the event's private data fields were not written");
	return data;
}

void expect_connection_end_at(struct place place, const struct side *side)
{
	const DAT_EVENT event = next_event_at(place, side->connect_evd);

	if (event.event_number != DAT_CONNECTION_EVENT_BROKEN)
		check_equal(place, "event_number", event.event_number, DAT_CONNECTION_EVENT_DISCONNECTED);
	check_equal(place, "ep_handle", (uintptr_t)event.event_data.connect_event_data.ep_handle, (uintptr_t)side->ep);
}

DAT_COUNT expect_async_event_at(struct place place, const struct side *side, uint32_t number, DAT_HANDLE handle)
{
	const DAT_ASYNCH_ERROR_EVENT_DATA data =
		expect_event_at(place, side->async_evd, number).event_data.asynch_error_event_data;

	check_equal(place, "dat_handle", (uintptr_t)data.dat_handle, (uintptr_t)handle);
	return data.reason;
}

static DAT_DTO_COMPLETION_EVENT_DATA check_completion(struct place place, const DAT_EVENT *event, uint64_t cookie,
						      DAT_DTO_COMPLETION_STATUS status)
{
	const DAT_DTO_COMPLETION_EVENT_DATA data = event->event_data.dto_completion_event_data;

	check_equal(place, "event_number", event->event_number, DAT_DTO_COMPLETION_EVENT);
	check_equal(place, "the cookie", data.user_cookie.as_64, cookie);
	check_equal(place, "the completion's status", data.status, status);
	if (is_prefilled(data.ep_handle) || is_prefilled(data.transfered_length) || is_prefilled(data.operation) ||
	    is_prefilled(data.rmr_context))
		fail_at(place, "a field of the completion was not written");
	return data;
}

DAT_DTO_COMPLETION_EVENT_DATA expect_completion_at(struct place place, DAT_EVD_HANDLE evd, uint64_t cookie,
						   DAT_DTO_COMPLETION_STATUS status)
{
	const DAT_EVENT event = next_event_at(place, evd);

	return check_completion(place, &event, cookie, status);
}

void expect_completions_at(struct place place, DAT_EVD_HANDLE evd, uint64_t first, uint64_t end,
			   DAT_DTO_COMPLETION_STATUS status)
{
	for (uint64_t cookie = first; cookie < end; cookie++)
		expect_completion_at(place, evd, cookie, status);
}

void assert_flushed_at(struct place place, DAT_EVD_HANDLE evd, uint64_t first, uint64_t end)
{
	for (uint64_t cookie = first; cookie < end; cookie++) {
		DAT_EVENT event;

		prefill(event);
		check_status(place, "dat_evd_dequeue", dat_evd_dequeue(evd, &event), DAT_SUCCESS, UINT32_MAX);
		check_completion(place, &event, cookie, DAT_DTO_ERR_FLUSHED);
	}
}

DAT_IB_EXTENSION_EVENT_DATA extension_of(const DAT_EVENT *event)
{
	DAT_IB_EXTENSION_EVENT_DATA extension;

	memcpy(&extension, event->event_extension_data, sizeof(extension));
	return extension;
}

struct completion next_extension(const struct side *side, DAT_EVD_HANDLE evd, uint64_t cookie, DAT_IB_DTOS operation,
				 DAT_IB_EXT_TYPE type)
{
	const DAT_EVENT event = expect_event(evd, DAT_IB_DTO_EVENT);
	const struct completion completion = { event.event_data.dto_completion_event_data, extension_of(&event) };

	assert_ptr_equal(completion.transfer.ep_handle, side->ep);
	assert_int_equal(completion.transfer.user_cookie.as_64, cookie);
	assert_int_equal(completion.transfer.operation, operation);
	assert_written(completion.transfer.rmr_context);
	assert_int_equal(completion.extension.type, type);
	assert_int_equal(completion.extension.status == DAT_OP_SUCCESS, completion.transfer.status == DAT_DTO_SUCCESS);
	return completion;
}

void assert_moved(struct completion completion, size_t size)
{
	assert_int_equal(completion.transfer.status, DAT_DTO_SUCCESS);
	assert_int_equal(completion.transfer.transfered_length, size);
}

void assert_empty_at(struct place place, DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;
	const DAT_RETURN status = dat_evd_dequeue(evd, &event);

	if (status == DAT_SUCCESS)
		fail_at(place, "unexpected event %#x", event.event_number);
	check_status(place, "dat_evd_dequeue", status, DAT_QUEUE_EMPTY, DAT_TYPE_MASK);
}

DAT_RETURN post_software_event(DAT_EVD_HANDLE evd, uintptr_t number)
{
	DAT_EVENT event = { .event_number = DAT_SOFTWARE_EVENT };

	event.event_data.software_event_data.pointer = (void *)number;
	return dat_evd_post_se(evd, &event);
}

uintptr_t software_event_number(const DAT_EVENT *event)
{
	return (uintptr_t)event->event_data.software_event_data.pointer;
}

void expect_software_event_at(struct place place, DAT_EVD_HANDLE evd, uintptr_t number)
{
	const DAT_EVENT event = expect_event_at(place, evd, DAT_SOFTWARE_EVENT);

	check_equal(place, "the software event's pointer", software_event_number(&event), number);
}
