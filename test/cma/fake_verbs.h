/*
 * A layer between the provider and the real libraries, for what Soft-RoCE cannot do: other link layers, failures
 * and device events. It passes everything through until a test sets something, which lasts until that test ends.
 */
#pragma once

#include <infiniband/verbs.h>
#include <stdbool.h>

enum fake_link {
	REAL_LINK,
	INFINIBAND_LINK,
	IWARP_LINK
};

struct fake_verbs {
	/* For adapters that are opened afterwards. */
	enum fake_link link;
	bool injects_events; /* for one adapter only */

	uint32_t inline_limit; /* if not 0, a QP that asks for more is refused */
	int post_error;	       /* if not 0, what each post returns */
	int calls_to_failure;  /* if not 0, the resource-making call of this number fails */

	/* What the provider did. */
	int resources_asked; /* domains, regions, channels, CQs, QPs, ids and bindings */
	int moves_to_init;
	struct ibv_qp *last_qp;
	struct ibv_send_wr last_request;
	struct ibv_qp_attr last_rtr;
};

struct fake_verbs *fake_verbs(void);
/* Delivers the event to the adapter that was opened with injects_events. */
void inject_event(struct ibv_async_event event);
