/* Remote memory regions: windows on a side's slots. */
#pragma once

#include "test/support/side.h"

#define REMOTE_RIGHTS ((DAT_MEM_PRIV_FLAGS)(DAT_MEM_PRIV_REMOTE_READ_FLAG | DAT_MEM_PRIV_REMOTE_WRITE_FLAG))

/* In the side's zone. The test is skipped if the provider has no windows of that scope. */
DAT_RMR_HANDLE create_window(const struct side *side, DAT_RMR_SCOPE scope);
DAT_RMR_PARAM query_window(DAT_RMR_HANDLE rmr);

/* Binds to a part of the side's buffer through its endpoint. The cookie is 0. */
DAT_RETURN try_bind(const struct side *side, DAT_RMR_HANDLE rmr, DAT_LMR_TRIPLET segment, DAT_MEM_PRIV_FLAGS rights,
		    DAT_RMR_CONTEXT *key);
void expect_bind(const struct side *side, DAT_RMR_HANDLE rmr, DAT_DTO_COMPLETION_STATUS status);

/* Binds to slot n and takes the event. Returns the side as a peer sees it through the window. */
const struct side *bind_to_slot(const struct side *side, DAT_RMR_HANDLE rmr, uint64_t n, DAT_MEM_PRIV_FLAGS rights);
void unbind(const struct side *side, DAT_RMR_HANDLE rmr);
