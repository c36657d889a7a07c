/*
 * A layer between the provider and the real libraries, for what Soft-RoCE cannot do: other link layers, failures
 * and device events. It passes everything through until a test sets something, which lasts until that test ends.
 */
#pragma once

#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdbool.h>

/* By library, since RTLD_NEXT may find a function's oldest version. */
#define REAL(library, function) ((__typeof__(function) *)dlsym(dlopen(library, RTLD_NOW | RTLD_NOLOAD), #function))
#define VERBS(function) REAL("libibverbs.so.1", function)

enum fake_link {
	REAL_LINK,
	INFINIBAND_LINK,
	IWARP_LINK
};

/* Each sees a call's arguments or results on their way, and may change them. */
struct verbs_hooks {
	void (*opened)(struct ibv_context *context);
	void (*port_read)(struct ibv_context *context, struct ibv_port_attr *attr);
	ssize_t (*gids_read)(struct ibv_context *context, struct ibv_gid_entry *entries, size_t room, ssize_t count);
	int (*modifying)(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask); /* an error fails the call */
	void (*sending)(struct ibv_qp *qp, const struct ibv_send_wr *request);
};

struct fake_verbs {
	/* For adapters that are opened afterwards. */
	enum fake_link link;
	const struct verbs_hooks *hooks;
	bool has_guid_of_its_own; /* so that no earlier trial of the device counts */
	bool port_stays_in_init;
	bool injects_events; /* for one adapter only */

	uint32_t inline_limit; /* if not 0, a QP that asks for more is refused */
	bool sets_no_errno;    /* for that refusal, as bnxt_re */
	uint32_t depth_limit;  /* if not 0, a QP with a deeper send queue is refused */
	bool lacks_windows, lacks_resize;
	bool refuses_init;    /* as irdma, for a QP that has failed */
	int post_error;	      /* if not 0, what each post returns */
	int calls_to_failure; /* if not 0, the resource-making call of this number fails */

	/* What the provider did. */
	int resources_asked; /* domains, regions, channels, CQs, QPs, ids and bindings */
	int moves_to_init;
	struct ibv_qp *last_qp;
	struct ibv_send_wr last_request;
	int empty_receive_segments;
	struct ibv_qp_attr last_rtr;
	struct ibv_qp_attr last_rts;
};

struct fake_verbs *fake_verbs(void);
/* Delivers the event to the adapter that was opened with injects_events. */
void inject_event(struct ibv_async_event event);
