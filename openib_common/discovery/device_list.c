#include "openib_common/discovery/device_list.h"

#include <linux/rtnetlink.h>
#include <rdma/rdma_netlink.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dapl/util/fork_guard.h"
#include "dapl/util/lock.h"

/* The kernel clears as much memory for its answer as the reader offers. */
enum {
	ANSWER_SIZE = 4096
};

/* How the kernel's devices compare with a list and a name. */
struct comparison {
	struct ibv_device *const *devices;
	const char *wanted;
	size_t in_kernel;
	size_t in_both;
	bool has_wanted;
};

static struct lock kept_lock;
static struct device_list kept;

/* Each list has one user at a time, so it needs no count of references. */
static struct device_list exchange_kept(struct device_list list)
{
	lock_acquire(&kept_lock);
	const struct device_list former = kept;
	kept = list;
	lock_release(&kept_lock);
	return former;
}

static void destroy(struct device_list list)
{
	if (list.devices)
		ibv_free_device_list(list.devices);
}

/* The kernel does not give a removed device's index to the next one. */
static bool has_index(struct ibv_device *const *devices, uint32_t index)
{
	for (; devices && *devices; devices++)
		if (ibv_get_device_index(*devices) == (int)index)
			return true;
	return false;
}

static void compare_device(const struct nlmsghdr *message, struct comparison *comparison)
{
	const struct rtattr *attribute = NLMSG_DATA(message);

	comparison->in_kernel++;
	for (ssize_t left = (ssize_t)NLMSG_PAYLOAD(message, 0); RTA_OK(attribute, left);
	     attribute = RTA_NEXT(attribute, left)) {
		const size_t size = RTA_PAYLOAD(attribute);

		if (attribute->rta_type == RDMA_NLDEV_ATTR_DEV_INDEX && size == sizeof(uint32_t))
			comparison->in_both += has_index(comparison->devices, *(const uint32_t *)RTA_DATA(attribute));
		else if (attribute->rta_type == RDMA_NLDEV_ATTR_DEV_NAME && comparison->wanted)
			comparison->has_wanted |= strncmp(RTA_DATA(attribute), comparison->wanted, size) == 0;
	}
}

static bool compare_answer(int fd, struct comparison *comparison)
{
	struct nlmsghdr answer[ANSWER_SIZE / sizeof(struct nlmsghdr)];

	for (;;) {
		/* The kernel has each part ready by the time it is asked for. */
		ssize_t left = recv(fd, answer, sizeof(answer), MSG_DONTWAIT | MSG_TRUNC);

		if (left <= 0 || left > ANSWER_SIZE)
			return false;
		for (const struct nlmsghdr *message = answer; NLMSG_OK(message, left);
		     message = NLMSG_NEXT(message, left)) {
			if (message->nlmsg_type == NLMSG_DONE)
				return NLMSG_PAYLOAD(message, 0) >= sizeof(int) &&
				       *(const int *)NLMSG_DATA(message) == 0;
			if (message->nlmsg_type < NLMSG_MIN_TYPE)
				return false;
			compare_device(message, comparison);
		}
	}
}

/*
 * Asks as libibverbs does, since sysfs may show another network namespace. False where that is forbidden, or shows no
 * device: libibverbs has other places to look.
 */
static bool compare_with_kernel(struct comparison *comparison)
{
	const struct nlmsghdr request = {
		.nlmsg_len = sizeof(request),
		.nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET),
		.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP,
	};
	const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_RDMA);

	if (fd < 0)
		return false;

	const bool is_answered = send(fd, &request, sizeof(request), 0) > 0 && compare_answer(fd, comparison);

	close(fd);
	return is_answered && comparison->in_kernel;
}

/* A device gets another node when ib_uverbs is loaded again, and keeps its index. */
static struct timespec last_change_of_nodes(void)
{
	struct stat folder;

	return stat("/dev/infiniband", &folder) == 0 ? folder.st_ctim : (struct timespec){ 0 };
}

/* A list that lacks a device is never current, since that device's node or driver may come at any time. */
static bool is_current(const struct device_list *list, const struct comparison *comparison)
{
	if (comparison->in_both != comparison->in_kernel || list->devices[comparison->in_both])
		return false;

	const struct timespec changed = last_change_of_nodes();

	return changed.tv_sec == list->nodes_changed.tv_sec && changed.tv_nsec == list->nodes_changed.tv_nsec;
}

struct device_list device_list_get(const char *wanted)
{
	NO_FORK;
	struct device_list list = exchange_kept((struct device_list){ 0 });
	struct comparison comparison = { .devices = list.devices, .wanted = wanted };
	const bool is_compared = (list.devices || wanted) && compare_with_kernel(&comparison);

	if (is_compared && list.devices && is_current(&list, &comparison))
		return list;
	destroy(list);
	if (is_compared && wanted && !comparison.has_wanted)
		return (struct device_list){ 0 };
	list.nodes_changed = last_change_of_nodes();
	list.devices = ibv_get_device_list(NULL);
	return list;
}

void device_list_put(struct device_list list)
{
	NO_FORK;

	if (list.devices)
		destroy(exchange_kept(list));
}
