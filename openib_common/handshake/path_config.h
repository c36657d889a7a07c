/*
 * Port and path set-up for the managers that connect QPs themselves, scm and ucm: which GID and partition a port
 * uses, and what a path to a peer looks like.
 */
#pragma once

#include "openib_common/handshake/message.h"
#include "openib_common/handshake/resolver.h"
#include "openib_common/verbs/device.h"

/* What the adapter's paths have in common. The settings are read once. */
struct path_config {
	struct device *device;
	uint8_t service_level;
	uint8_t traffic_class;
	uint8_t hop_limit;
	bool always_global;
	uint8_t ack_timer;
	uint8_t ack_retries;
	uint8_t rnr_timer;
	uint8_t rnr_retries;
	enum ibv_mtu mtu_if_unnamed; /* the most for a peer that names none */
	uint32_t paths_made;
	struct resolver resolver;
};

/* port.c */

/* Opens "DEVICE PORT", and chooses its partition and its own GID. */
DAT_RETURN port_open_device(const char *parameters, struct device **device);
/* The GID that a new connection should use; null if the table has none that the settings allow. */
const struct ibv_gid_entry *port_preferred_gid(const struct device *device);
/* What DAPL 2.1.10 uses: index 0, or the first there is. Null if the table is empty. */
const struct ibv_gid_entry *port_first_gid(const struct device *device);
/* The best GID of ours that can reach a GID of that kind; null if none can. On InfiniBand any can. */
const struct ibv_gid_entry *port_gid_in_kind(const struct device *device, const union ibv_gid *peer);
/* Fills in the attributes that scm and ucm have in common, between each one's own first and last named attributes. */
void port_describe(const struct device *device, enum provider_kind kind, struct adapter_info *info);

/* path.c */

void path_config_init(struct path_config *path_config, struct device *device, struct event_loop *loop);
void path_config_destroy(struct path_config *path_config);
/* Each call gives the next of the port's LIDs; 0 on Ethernet. */
uint16_t path_config_next_lid(struct path_config *path_config);
bool port_has_lid(const struct path_config *path_config, uint16_t lid);
/* False for an address that no port on this link layer can have. */
bool path_config_can_reach(const struct path_config *path_config, const struct ib_address *peer);
/* The path from one of our addresses, with that GID index, to a peer's. */
struct ibv_ah_attr path_config_route(const struct path_config *path_config, const struct ib_address *from,
				     uint32_t gid_index, const struct ib_address *to);
