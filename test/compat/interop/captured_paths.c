/* The traffic class and the UDP source port of RoCE packets, as the other host's interface sees them arrive. */
#include <net/ethernet.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <netpacket/packet.h>
#include <unistd.h>

#include "test/providers/loss/partner.h"
#include "test/support/remote.h"
#include "test/support/suite.h"

enum {
	ROCE_PORT = 4791,
	FIRST_DATAGRAM_OPCODE = 0x60,
	KERNEL_CM_QP = 1,
	ECN_BITS = 3,
	MOST_PACKETS = 256,
};

struct roce_headers {
	struct iphdr ip;
	struct udphdr udp;
	uint32_t opcode_word;
	uint32_t destination_qp;
};

struct packet {
	uint8_t traffic_class;
	uint16_t source_port;
	bool is_datagram; /* one of ucm's messages */
};

struct capture {
	size_t count;
	struct packet packets[MOST_PACKETS];
};

static bool close_socket(void *descriptor)
{
	return close(*(const int *)descriptor) == 0;
}

/* It is bound to one protocol, so it gets only what arrives. */
static int start_capture(void)
{
	const struct sockaddr_ll link = { .sll_family = AF_PACKET,
					  .sll_protocol = htons(ETH_P_IP),
					  .sll_ifindex = (int)if_nametoindex("eth0") };
	int *descriptor = scratch(sizeof(*descriptor));

	*descriptor = socket(AF_PACKET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	require(*descriptor >= 0 && link.sll_ifindex > 0);
	defer(STOP_ACTIVITY, close_socket, descriptor);
	require(bind(*descriptor, (const struct sockaddr *)&link, sizeof(link)) == 0);
	return *descriptor;
}

/* The messages of the kernel's connection manager are left out. */
static const struct capture *read_capture(int descriptor)
{
	struct capture *capture = scratch(sizeof(*capture));
	struct roce_headers headers;
	bool has_connected_packet = false;

	for (ssize_t size; (size = recv(descriptor, &headers, sizeof(headers), 0)) >= 0;) {
		if (size != sizeof(headers) || headers.ip.protocol != IPPROTO_UDP ||
		    ntohs(headers.udp.dest) != ROCE_PORT || ntohl(headers.destination_qp) == KERNEL_CM_QP)
			continue;

		const bool is_datagram = ntohl(headers.opcode_word) >> 24 >= FIRST_DATAGRAM_OPCODE;

		require(capture->count < MOST_PACKETS);
		capture->packets[capture->count++] = (struct packet){ (uint8_t)(headers.ip.tos & ~ECN_BITS),
								      ntohs(headers.udp.source), is_datagram };
		has_connected_packet |= !is_datagram;
	}
	assert_true(has_connected_packet);
	return capture;
}

/* Rank 0 connects, and each sends one message. Returns the partner's packets. The attribute's name may be null. */
static const struct capture *capture_a_connection(DAT_NAMED_ATTR own)
{
	struct side *side = open_listening_side();
	struct introduction mine = { .qualifier = side->qualifier }, theirs;
	DAT_EP_ATTR attributes = ep_attributes(DEFAULT_DEPTH);

	attributes.ep_transport_specific = &own;
	attributes.ep_transport_specific_count = own.name != NULL;
	renew_ep(side, &attributes);
	post_receives(side, 0, 1);
	memcpy(&mine.address, address_of(side), sizeof(mine.address));
	/* The partner's adapter of the last test is closed after this, and its packets have arrived. */
	await_other_guest();

	const int descriptor = start_capture();

	swap_with_partner(&mine, &theirs, sizeof(mine));
	if (own_rank == 0)
		assert_ok(try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&theirs.address, theirs.qualifier,
					 DAT_TIMEOUT_INFINITE));
	else
		assert_ok(dat_cr_accept(expect_request(side), side->ep, 0, NULL));
	expect_connection_event(side, ESTABLISHED);
	post_sends(side, 1, 2);
	expect_success(side->recv_evd, 0);
	expect_success(side->request_evd, 1);
	await_other_guest();
	return read_capture(descriptor);
}

static void assert_classes(const struct capture *capture, uint8_t of_connection, uint8_t of_datagrams)
{
	for (const struct packet *packet = capture->packets; packet < capture->packets + capture->count; packet++)
		assert_int_equal(packet->traffic_class, packet->is_datagram ? of_datagrams : of_connection);
}

TEST(packets_are_unmarked_by_default)
{
	assert_classes(capture_a_connection((DAT_NAMED_ATTR){ 0 }), 0, 0);
}

TEST(dapl_tclass_marks_every_packet)
{
	set_environment("DAPL_TCLASS", "104");
	assert_classes(capture_a_connection((DAT_NAMED_ATTR){ 0 }), 104, 104);
}

TEST(dapl_cm_tos_marks_every_packet)
{
	set_environment("DAPL_CM_TOS", "136");
	assert_classes(capture_a_connection((DAT_NAMED_ATTR){ 0 }), 136, 136);
}

TEST(each_endpoints_own_class_marks_its_packets)
{
	set_environment("DAPL_TCLASS", "104");
	assert_classes(capture_a_connection((DAT_NAMED_ATTR){ DAT_IB_ATTR_TRAFFIC_CLASS, own_rank ? "72" : "40" }),
		       own_rank ? 40 : 72, 104);
}

TEST(an_endpoints_class_of_0_unmarks_its_packets)
{
	set_environment("DAPL_TCLASS", "104");
	assert_classes(capture_a_connection((DAT_NAMED_ATTR){ DAT_IB_ATTR_TRAFFIC_CLASS, "0" }), 0, 104);
}

/* RoCE v2 folds the label's high 6 bits onto its low 14, and sets the port's two highest bits. */
SIDE_TEST(each_endpoints_flow_label_chooses_its_source_port)
{
	if (strcmp(provider_of(side)->name, "CMA") == 0)
		skip_on_this_provider("the kernel chooses cma's flow label");

	const struct capture *capture =
		capture_a_connection((DAT_NAMED_ATTR){ DAT_IB_ATTR_FLOW_LABEL, own_rank ? "0x01234" : "0xfc001" });

	for (const struct packet *packet = capture->packets; packet < capture->packets + capture->count; packet++)
		if (!packet->is_datagram)
			assert_int_equal(packet->source_port, own_rank ? 0xc03e : 0xd234);
}
