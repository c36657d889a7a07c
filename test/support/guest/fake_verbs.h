/*
 * The one place where the tests stand between a provider and the real libraries, for what the guest's device cannot do:
 * other link layers, failures, device events, and the rules of real drivers, which are in checked/. It passes
 * everything through until a test sets something, which lasts until that test ends.
 */
#pragma once

#include <rdma/rdma_cma.h>

#include "test/support/guest/profile.h"
#include "test/support/guest/real_verbs.h"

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
	bool (*hides_completions)(const struct ibv_cq *cq);
	int (*key_read)(struct ibv_context *context, uint8_t port, int index, __be16 *key); /* in the call's place */
	int (*addressing)(struct ibv_context *context, struct ibv_ah_attr *path); /* an error fails the call */
	void (*addressed)(const struct ibv_ah *handle, const struct ibv_ah_attr *asked);
};

struct fake_verbs {
	/* For adapters that are opened afterwards. */
	const struct profile *profile;
	enum fake_link link;
	const struct verbs_hooks *hooks;
	bool has_guid_of_its_own; /* so that no earlier trial of the device counts */
	bool injects_events;	  /* for one adapter only */

	int post_error;	      /* if not 0, what each post returns */
	int calls_to_failure; /* if not 0, the resource-making call of this number fails */
	/* If set, each is called before librdmacm's call. */
	void (*connecting)(struct rdma_cm_id *id, struct rdma_conn_param *param);
	void (*destroying_id)(const struct rdma_cm_id *id);

	/* What the provider did. */
	int resources_asked; /* domains, regions, channels, CQs, QPs, ids and bindings */
	int moves_to_init;
	struct ibv_qp *last_qp;
	struct ibv_send_wr last_request;
	struct ibv_qp_attr last_rtr;
	struct ibv_qp_attr last_rts;
};

/* For a whole run: the profile of adapters whose test sets none. */
extern const struct profile *usual_profile;

struct fake_verbs *fake_verbs(void);
/* In the whole process. */
size_t address_handles_alive(void);
/* Delivers the event to the adapter that was opened with injects_events. */
void inject_event(struct ibv_async_event event);
