#include "common.h"

#include <string.h>

void open_side(struct side *side, char *name)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_REGION_DESCRIPTION region;

	memset(side, 0, sizeof(*side));
	region.for_va = &side->memory;
	OK(dat_ia_open(name, 8, &async_evd, &side->ia));
	OK(dat_pz_create(side->ia, &side->pz));
	OK(dat_evd_create(side->ia, 8, NULL, DAT_EVD_CONNECTION_FLAG, &side->connections));
	OK(dat_evd_create(side->ia, 8, NULL, DAT_EVD_DTO_FLAG, &side->receives));
	OK(dat_evd_create(side->ia, 8, NULL, (DAT_EVD_FLAGS)(DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG),
			  &side->requests));
	OK(dat_lmr_create(side->ia, DAT_MEM_TYPE_VIRTUAL, region, sizeof(side->memory), side->pz, DAT_MEM_PRIV_ALL_FLAG,
			  &side->lmr, &side->key, NULL, NULL, NULL));
}

void close_side(struct side *side)
{
	OK(dat_lmr_free(side->lmr));
	OK(dat_ia_close(side->ia, DAT_CLOSE_ABRUPT_FLAG));
}

DAT_EP_ATTR endpoint_attributes(void)
{
	DAT_EP_ATTR attr = { DAT_SERVICE_TYPE_RC,
			     4096,
			     8192,
			     DAT_QOS_BEST_EFFORT,
			     DAT_COMPLETION_DEFAULT_FLAG,
			     DAT_COMPLETION_DEFAULT_FLAG,
			     4,
			     6,
			     2,
			     2,
			     1,
			     1,
			     0,
			     1,
			     1,
			     0,
			     NULL,
			     0,
			     NULL };

	return attr;
}

DAT_LMR_TRIPLET segment(const struct side *side, const void *start, DAT_VLEN length)
{
	DAT_LMR_TRIPLET triplet;

	triplet.lmr_context = side->key;
	triplet.pad = 0; /* After the key, which it must not overlay. */
	triplet.virtual_address = (uintptr_t)start;
	triplet.segment_length = length;
	return triplet;
}

DAT_DTO_COOKIE cookie(DAT_UINT64 number)
{
	DAT_DTO_COOKIE made;

	made.as_64 = number;
	return made;
}

DAT_EVENT await_event(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER number)
{
	DAT_EVENT event;
	DAT_COUNT more;

	memset(&event, 0xff, sizeof(event));
	OK(dat_evd_wait(evd, TEST_TIMEOUT, 1, &event, &more));
	EXPECT(event.event_number, number);
	REQUIRE(event.evd_handle == evd);
	return event;
}

void await_transfer(DAT_EVD_HANDLE evd, DAT_UINT64 number, DAT_VLEN length)
{
	DAT_DTO_COMPLETION_EVENT_DATA done =
		await_event(evd, DAT_DTO_COMPLETION_EVENT).event_data.dto_completion_event_data;
	const DAT_VLEN *transferred = &done.transfered_length;

	EXPECT(done.status, DAT_DTO_SUCCESS);
	REQUIRE(done.user_cookie.as_64 == number && *transferred == length);
}
