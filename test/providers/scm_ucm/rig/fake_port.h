/*
 * Shows rxe0 as a port that Soft-RoCE cannot be. Whatever path is asked of such a port leads back to rxe0, so that
 * connections really come up; a test judges the path by its record.
 */
#pragma once

#include "test/support/guest/fake_verbs.h"
#include "test/support/guest/loopback.h"
#include "test/support/side.h"

struct fake_gid {
	uint32_t index;
	const char *text;
	enum ibv_gid_type type;
	const char *interface; /* on Ethernet; eth0 if null */
};

/* What is left 0 stays as it really is. */
struct fake_port {
	uint16_t lid; /* makes it InfiniBand */
	uint8_t lmc;
	enum ibv_mtu mtu;
	uint16_t key_count;
	uint16_t keys[8];
	struct fake_gid gids[8]; /* up to the first with no text */
	const char *unroutable;	 /* a GID to which there is no route */
};

void start_fake_ports(void);
/* Adapters that are opened from now on have this port. They see changes to the copy that is returned. */
struct fake_port *present_port(struct fake_port port);
/* Those opened from now on have the real one again. */
void withdraw_port(void);
struct side *open_side_with(struct fake_port port);
/* On any port: the send gets a wrong key, which fails it and stops its QP. */
void spoil_next_datagram(void);
/* While this is set, the UD QP that sent last seems to complete no send. */
void hide_datagram_completions(bool hidden);

void assert_gid(union ibv_gid gid, const char *text);
