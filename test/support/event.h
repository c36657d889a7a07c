/* Expecting events. Each is taken into prefilled memory, and must name its EVD. */
#pragma once

#include "test/support/side.h"

/* Waits for whatever comes next. */
#define next_event(evd) next_event_at(HERE, evd)
DAT_EVENT next_event_at(struct place place, DAT_EVD_HANDLE evd);

/* The same by dequeues alone, without a pause. */
#define poll_event(evd) poll_event_at(HERE, evd)
DAT_EVENT poll_event_at(struct place place, DAT_EVD_HANDLE evd);

#define expect_event(evd, number) expect_event_at(HERE, evd, number)
DAT_EVENT expect_event_at(struct place place, DAT_EVD_HANDLE evd, uint32_t number);

/* The event is about the side's endpoint, and the name is what follows DAT_CONNECTION_EVENT_. */
#define expect_connection_event(side, name) expect_connection_event_at(HERE, side, DAT_CONNECTION_EVENT_##name)
DAT_CONNECTION_EVENT_DATA expect_connection_event_at(struct place place, const struct side *side, uint32_t number);

/* DISCONNECTED or BROKEN: either may report what went wrong at the other end. */
#define expect_connection_end(side) expect_connection_end_at(HERE, side)
void expect_connection_end_at(struct place place, const struct side *side);

/* The next event on the side's asynchronous EVD is about this object. Returns its reason. */
#define expect_async_event(side, name, handle) expect_async_event_at(HERE, side, DAT_ASYNC_ERROR_##name, handle)
DAT_COUNT expect_async_event_at(struct place place, const struct side *side, uint32_t number, DAT_HANDLE handle);

/* An ordinary completion, not an extension's. */
#define expect_completion(evd, cookie, status) expect_completion_at(HERE, evd, cookie, status)
#define expect_success(evd, cookie) expect_completion_at(HERE, evd, cookie, DAT_DTO_SUCCESS)
DAT_DTO_COMPLETION_EVENT_DATA expect_completion_at(struct place place, DAT_EVD_HANDLE evd, uint64_t cookie,
						   DAT_DTO_COMPLETION_STATUS status);

/* The same where the status is not certain. */
#define next_completion(evd) (expect_event(evd, DAT_DTO_COMPLETION_EVENT).event_data.dto_completion_event_data)

/* The cookies from first up to but not including end complete in order with this status. */
#define expect_completions(evd, first, end, status) expect_completions_at(HERE, evd, first, end, status)
void expect_completions_at(struct place place, DAT_EVD_HANDLE evd, uint64_t first, uint64_t end,
			   DAT_DTO_COMPLETION_STATUS status);

/* The same for flushes, which must be queued already. */
#define assert_flushed(evd, first, end) assert_flushed_at(HERE, evd, first, end)
void assert_flushed_at(struct place place, DAT_EVD_HANDLE evd, uint64_t first, uint64_t end);

DAT_IB_EXTENSION_EVENT_DATA extension_of(const DAT_EVENT *event);

struct completion {
	DAT_DTO_COMPLETION_EVENT_DATA transfer;
	DAT_IB_EXTENSION_EVENT_DATA extension;
};

/* An extension's completion on the side's endpoint, with any status. */
struct completion next_extension(const struct side *side, DAT_EVD_HANDLE evd, uint64_t cookie, DAT_IB_DTOS operation,
				 DAT_IB_EXT_TYPE type);
/* It succeeded, with this length. */
void assert_moved(struct completion completion, size_t size);

/* Nothing is queued now. */
#define assert_empty(evd) assert_empty_at(HERE, evd)
void assert_empty_at(struct place place, DAT_EVD_HANDLE evd);

/* Nothing is queued a little later either. */
#define expect_silence(evd) (pause_for(QUIET_TIME), assert_empty(evd))

/* Software events carry a number in place of their pointer. */
DAT_RETURN post_software_event(DAT_EVD_HANDLE evd, uintptr_t number);
uintptr_t software_event_number(const DAT_EVENT *event);
#define expect_software_event(evd, number) expect_software_event_at(HERE, evd, number)
void expect_software_event_at(struct place place, DAT_EVD_HANDLE evd, uintptr_t number);
