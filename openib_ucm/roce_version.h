/*
 * Both ends of a path must use one version of RoCE, and an address does not tell which a port has. An end that would
 * use v1 says so in its messages, and the other follows it.
 */
#pragma once

#include "openib_common/handshake/message.h"
#include "openib_common/verbs/device.h"

/* The port's RoCE v1 entry for the same GID. Null unless `gid` is one of v2, and the port has and may use the other. */
static inline const struct ibv_gid_entry *roce_v1_twin(const struct device *device, const struct ibv_gid_entry *gid)
{
	if (!gid || gid->gid_type != IBV_GID_TYPE_ROCE_V2 || device->gid_is_fixed)
		return NULL;

	struct ibv_gid_entry twin = *gid;

	twin.gid_type = IBV_GID_TYPE_ROCE_V1;
	return gid_table_find(&device->gids, &twin);
}

static inline bool message_needs_roce_v1(const struct message *message)
{
	return (message->features_offered | message->features_taken) & FEATURE_ROCE_V1;
}

/* The GID in the version that the message's connection uses, if the port has that. */
static inline const struct ibv_gid_entry *gid_for_message(const struct device *device, const struct ibv_gid_entry *gid,
							  const struct message *message)
{
	const struct ibv_gid_entry *twin = message_needs_roce_v1(message) ? roce_v1_twin(device, gid) : NULL;

	return twin ? twin : gid;
}

/* What a message says of the GID that its sender uses. */
static inline uint8_t roce_version_feature(const struct ibv_gid_entry *gid)
{
	return gid->gid_type == IBV_GID_TYPE_ROCE_V1 ? FEATURE_ROCE_V1 : 0;
}
