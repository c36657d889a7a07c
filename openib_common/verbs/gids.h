/* A device's GID table. */
#pragma once

#include <infiniband/verbs.h>

#include "dapl/net/interface.h"

/* The entries that are in use, by port and then by index. */
struct gid_table {
	struct ibv_gid_entry *entries;
	size_t count;
};

/* In the order of preference, worst first. A GID reaches only GIDs of its own kind. */
enum gid_kind {
	GID_LINK_LOCAL,
	GID_IPV6,
	GID_IPV4,
};

/* 0 or an errno value. On failure the table is left alone. */
int gid_table_read(struct gid_table *table, struct ibv_context *context);
void gid_table_keep_port(struct gid_table *table, uint8_t port);
void gid_table_destroy(struct gid_table *table);
/* The entry with the same GID and type, wherever it stands now, or null. */
const struct ibv_gid_entry *gid_table_find(const struct gid_table *table, const struct ibv_gid_entry *like);
/* The entry that shows that the interface is one of this device's, that of its address if there is one; or null. */
const struct ibv_gid_entry *gid_table_find_interface(const struct gid_table *table, const struct ibv_device *device,
						     const struct interface *interface);

enum gid_kind gid_kind(const union ibv_gid *gid);
union ibv_gid gid_of_ipv4(struct in_addr address);
/* For a GID of kind GID_IPV4. */
struct in_addr gid_ipv4(const union ibv_gid *gid);
bool gid_is_zero(const union ibv_gid *gid);
