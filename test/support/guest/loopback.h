/* The way from rxe0 to itself. */
#pragma once

#include <infiniband/verbs.h>

/* rxe0's own address, and its GID. */
#define HOST_ADDRESS "192.0.2.1"
#define HOST_GID "::ffff:" HOST_ADDRESS

union ibv_gid gid_from(const char *text);
struct ibv_ah_attr loopback_path(struct ibv_context *context);
