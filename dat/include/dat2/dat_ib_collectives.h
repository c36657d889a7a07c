/**
 * @file
 * Collective operations, after MPI's, for fabrics that carry them out.
 *
 * None of Dapple's own providers has collective operations, which need a vendor's offload library.
 *
 * Every member of a group makes the same call. Unless its description says otherwise, a call only starts the operation,
 * and a DAT_IB_COLLECTIVE_EVENT with its context reports the end. Sizes and offsets are in bytes, and an array of them
 * has one element for each rank.
 *
 * @param ia_handle The adapter.
 * @param group The group, from dat_ib_collective_create_group().
 * @param context A value that comes back in the event.
 * @param flags The options of the operation, or DAT_COMPLETION_DEFAULT_FLAG for none.
 * @param root The rank that the data comes from or goes to.
 * @param send_buffer The data that this rank gives.
 * @param send_size The size of the data to send.
 * @param send_sizes The size of the piece for each rank.
 * @param send_offsets The offset in @p send_buffer of the piece for each rank.
 * @param recv_buffer The buffer for the data that this rank gets.
 * @param recv_size The size of the data to receive.
 * @param recv_sizes The size of each rank's piece.
 * @param recv_offsets The offset in @p recv_buffer of each rank's piece.
 * @param op How the elements are combined.
 * @param type The type of the elements.
 * @retval DAT_MODEL_NOT_SUPPORTED The provider does not have the operation.
 */
#ifndef _DAT_IB_COLLECTIVES_H_
#define _DAT_IB_COLLECTIVES_H_

#include <dat2/dat_ib_types.h>

/* The provider has an operation if it has a named attribute of this name, with the value "TRUE". */
#define DAT_IB_COLL_SET_CLOCK "DAT_COLL_SET_CLOCK"
#define DAT_IB_COLL_READ_CLOCK "DAT_COLL_READ_CLOCK"
#define DAT_IB_COLL_BROADCAST "DAT_COLL_BROADCAST"
#define DAT_IB_COLL_BARRIER "DAT_COLL_BARRIER"
#define DAT_IB_COLL_SCATTER "DAT_COLL_SCATTER"
#define DAT_IB_COLL_SCATTERV "DAT_COLL_SCATTERV"
#define DAT_IB_COLL_GATHER "DAT_COLL_GATHER"
#define DAT_IB_COLL_GATHERV "DAT_COLL_GATHERV"
#define DAT_IB_COLL_ALLGATHER "DAT_COLL_ALLGATHER"
#define DAT_IB_COLL_ALLGATHERV "DAT_COLL_ALLGATHERV"
#define DAT_IB_COLL_ALLTOALL "DAT_COLL_ALLTOALL"
#define DAT_IB_COLL_ALLTOALLV "DAT_COLL_ALLTOALLV"
#define DAT_IB_COLL_REDUCE "DAT_COLL_REDUCE"
#define DAT_IB_COLL_ALLREDUCE "DAT_COLL_ALLREDUCE"
#define DAT_IB_COLL_REDUCE_SCATTER "DAT_COLL_REDUCE_SCATTER"
#define DAT_IB_COLL_SCAN "DAT_COLL_SCAN"

typedef DAT_HANDLE DAT_IB_COLLECTIVE_HANDLE; /* A group. */
typedef void *DAT_IB_COLLECTIVE_MEMBER;	     /* Opaque bytes that tell others how to reach a process. */
typedef unsigned int DAT_IB_COLLECTIVE_RANK; /* A member's place in its group, from 0. */
typedef unsigned int DAT_IB_COLLECTIVE_ID;   /* A number for a group, which its members agree on. */

/* How a group's members are spread over hosts. */
typedef struct dat_ib_collective_group {
	int local_size;	      /* The number of members on this host, */
	int local_rank;	      /* this one's place among them, */
	int *local_ranks;     /* and their ranks in the group. */
	int external_size;    /* The number of hosts, each with a leader, */
	int external_rank;    /* this one's place among the leaders, */
	int *external_ranks;  /* and their ranks in the group. */
	int *intranode_table; /* For each rank, its place on this host. */
	int *internode_table; /* For each rank, its host's place. */
	int is_comm_world;    /* Not 0 if the group is the whole job. */
} DAT_IB_COLLECTIVE_GROUP;

/* The elements of a reduction. */
typedef enum dat_ib_collective_data_type {
	DAT_IB_COLLECTIVE_TYPE_INT8,
	DAT_IB_COLLECTIVE_TYPE_UINT8,
	DAT_IB_COLLECTIVE_TYPE_INT16,
	DAT_IB_COLLECTIVE_TYPE_UINT16,
	DAT_IB_COLLECTIVE_TYPE_INT32,
	DAT_IB_COLLECTIVE_TYPE_UINT32,
	DAT_IB_COLLECTIVE_TYPE_INT64,
	DAT_IB_COLLECTIVE_TYPE_UINT64,
	DAT_IB_COLLECTIVE_TYPE_FLOAT,
	DAT_IB_COLLECTIVE_TYPE_DOUBLE,
	DAT_IB_COLLECTIVE_TYPE_LONG_DOUBLE,

	/* A value and an int index, for MAXLOC and MINLOC. */
	DAT_IB_COLLECTIVE_TYPE_SHORT_INT,
	DAT_IB_COLLECTIVE_TYPE_2INT,
	DAT_IB_COLLECTIVE_TYPE_FLOAT_INT,
	DAT_IB_COLLECTIVE_TYPE_LONG_INT,
	DAT_IB_COLLECTIVE_TYPE_DOUBLE_INT
} DAT_IB_COLLECTIVE_DATA_TYPE;

/* How they are combined. Before AND, OR and XOR, L is logical and B is bitwise. */
typedef enum dat_ib_collective_reduce_data_op {
	DAT_IB_COLLECTIVE_REDUCE_OP_MAX,
	DAT_IB_COLLECTIVE_REDUCE_OP_MIN,
	DAT_IB_COLLECTIVE_REDUCE_OP_SUM,
	DAT_IB_COLLECTIVE_REDUCE_OP_PROD,
	DAT_IB_COLLECTIVE_REDUCE_OP_LAND,
	DAT_IB_COLLECTIVE_REDUCE_OP_BAND,
	DAT_IB_COLLECTIVE_REDUCE_OP_LOR,
	DAT_IB_COLLECTIVE_REDUCE_OP_BOR,
	DAT_IB_COLLECTIVE_REDUCE_OP_LXOR,
	DAT_IB_COLLECTIVE_REDUCE_OP_BXOR,
	DAT_IB_COLLECTIVE_REDUCE_OP_MAXLOC,
	DAT_IB_COLLECTIVE_REDUCE_OP_MINLOC
} DAT_IB_COLLECTIVE_REDUCE_DATA_OP;

/**
 * Makes the member that stands for this process in groups.
 *
 * The call finishes at once. The program sends the member's bytes to the other processes, which need them for
 * dat_ib_collective_create_group().
 *
 * @param progress_func A function that the provider calls while it waits.
 * @param member Receives the member.
 * @param member_size Receives the size of the member.
 * @see dat_ib_collective_free_member()
 */
#define dat_ib_collective_create_member(ia_handle, progress_func, member, member_size)                                 \
	dat_extension_op((DAT_IA_HANDLE)(ia_handle), DAT_IB_COLLECTIVE_CREATE_MEMBER_OP,                               \
			 (__extension__(void *)(progress_func)), (DAT_IB_COLLECTIVE_MEMBER *)(member),                 \
			 (DAT_UINT32 *)(member_size))

/**
 * Frees a member.
 *
 * The call finishes at once.
 *
 * @param member The member, from dat_ib_collective_create_member().
 */
#define dat_ib_collective_free_member(ia_handle, member)                                                               \
	dat_extension_op((DAT_IA_HANDLE)(ia_handle), DAT_IB_COLLECTIVE_FREE_MEMBER_OP,                                 \
			 (DAT_IB_COLLECTIVE_MEMBER)(member))

/**
 * Joins a group.
 *
 * The group's handle comes in an event.
 *
 * @param members The member of each rank, from dat_ib_collective_create_member().
 * @param size The number of members.
 * @param self The rank of this process.
 * @param id A number for the group, which its members agree on.
 * @param layout How the members are spread over hosts.
 * @param evd_handle The EVD that gets the group's handle, and all its later events.
 * @param pz_handle The protection zone.
 * @see dat_ib_collective_free_group()
 */
#define dat_ib_collective_create_group(members, size, self, id, layout, evd_handle, pz_handle, context)                \
	dat_extension_op((DAT_EVD_HANDLE)(evd_handle), DAT_IB_COLLECTIVE_CREATE_GROUP_OP,                              \
			 (DAT_IB_COLLECTIVE_MEMBER *)(members), (DAT_COUNT)(size), (DAT_IB_COLLECTIVE_RANK)(self),     \
			 (DAT_IB_COLLECTIVE_ID)(id), (DAT_IB_COLLECTIVE_GROUP *)(layout), (DAT_PZ_HANDLE)(pz_handle),  \
			 DAT_IB_AS_CONTEXT(context))

/**
 * Leaves a group.
 *
 * The call finishes at once.
 */
#define dat_ib_collective_free_group(group)                                                                            \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_FREE_GROUP_OP)

/**
 * Sets the clock that a group shares.
 *
 * Members read the clock with dat_ib_collective_read_clock().
 *
 * @param value The new time.
 */
#define dat_ib_collective_set_clock(group, value, context)                                                             \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_SET_CLOCK_OP, (DAT_UINT64)(value),       \
			 DAT_IB_AS_CONTEXT(context))

/**
 * Reads the clock that a group shares.
 *
 * The call finishes at once.
 *
 * @param value Receives the time.
 * @see dat_ib_collective_set_clock()
 */
#define dat_ib_collective_read_clock(group, value)                                                                     \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_READ_CLOCK_OP, (DAT_UINT64 *)(value))

/**
 * Starts a barrier across a group.
 *
 * The operation ends when every member has reached it.
 */
#define dat_ib_collective_barrier(group, context, flags)                                                               \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_BARRIER_OP, DAT_IB_AS_CONTEXT(context),  \
			 (DAT_COMPLETION_FLAGS)(flags))

/**
 * Copies one rank's buffer to every rank.
 *
 * The root's buffer is copied into the buffers of all the others.
 *
 * @param buffer The data at the root, and the place for it elsewhere.
 * @param size The size of the data.
 */
#define dat_ib_collective_broadcast(group, buffer, size, root, context, flags)                                         \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_BROADCAST_OP, (DAT_PVOID)(buffer),       \
			 (DAT_COUNT)(size), (DAT_IB_COLLECTIVE_RANK)(root), DAT_IB_AS_CONTEXT(context),                \
			 (DAT_COMPLETION_FLAGS)(flags))

/**
 * Deals one rank's buffer out in equal pieces.
 *
 * Each rank gets one piece of the root's send buffer.
 *
 * @see dat_ib_collective_scatterv(), dat_ib_collective_gather()
 */
#define dat_ib_collective_scatter(group, send_buffer, send_size, recv_buffer, recv_size, root, context, flags)         \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_SCATTER_OP, (DAT_PVOID)(send_buffer),    \
			 (DAT_COUNT)(send_size), (DAT_PVOID)(recv_buffer), (DAT_COUNT)(recv_size),                     \
			 (DAT_IB_COLLECTIVE_RANK)(root), DAT_IB_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))

/**
 * Deals one rank's buffer out in pieces of any size.
 *
 * The call is like dat_ib_collective_scatter(), but each piece has its own size and offset.
 */
#define dat_ib_collective_scatterv(group, send_buffer, send_sizes, send_offsets, recv_buffer, recv_size, root,         \
				   context, flags)                                                                     \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_SCATTERV_OP, (DAT_PVOID)(send_buffer),   \
			 (DAT_COUNT *)(send_sizes), (DAT_COUNT *)(send_offsets), (DAT_PVOID)(recv_buffer),             \
			 (DAT_COUNT)(recv_size), (DAT_IB_COLLECTIVE_RANK)(root), DAT_IB_AS_CONTEXT(context),           \
			 (DAT_COMPLETION_FLAGS)(flags))

/**
 * Collects equal pieces at one rank.
 *
 * The root's receive buffer gets one piece from each rank.
 *
 * @see dat_ib_collective_gatherv(), dat_ib_collective_allgather()
 */
#define dat_ib_collective_gather(group, send_buffer, send_size, recv_buffer, recv_size, root, context, flags)          \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_GATHER_OP, (DAT_PVOID)(send_buffer),     \
			 (DAT_COUNT)(send_size), (DAT_PVOID)(recv_buffer), (DAT_COUNT)(recv_size),                     \
			 (DAT_IB_COLLECTIVE_RANK)(root), DAT_IB_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))

/**
 * Collects pieces of any size at one rank.
 *
 * The call is like dat_ib_collective_gather(), but each piece has its own size and offset.
 */
#define dat_ib_collective_gatherv(group, send_buffer, send_size, recv_buffer, recv_sizes, recv_offsets, root, context, \
				  flags)                                                                               \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_GATHERV_OP, (DAT_PVOID)(send_buffer),    \
			 (DAT_COUNT)(send_size), (DAT_PVOID)(recv_buffer), (DAT_COUNT *)(recv_sizes),                  \
			 (DAT_COUNT *)(recv_offsets), (DAT_IB_COLLECTIVE_RANK)(root), DAT_IB_AS_CONTEXT(context),      \
			 (DAT_COMPLETION_FLAGS)(flags))

/**
 * Collects equal pieces at every rank.
 *
 * Every rank's receive buffer gets one piece from each rank.
 *
 * @see dat_ib_collective_allgatherv(), dat_ib_collective_gather()
 */
#define dat_ib_collective_allgather(group, send_buffer, send_size, recv_buffer, recv_size, context, flags)             \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_ALLGATHER_OP, (DAT_PVOID)(send_buffer),  \
			 (DAT_COUNT)(send_size), (DAT_PVOID)(recv_buffer), (DAT_COUNT)(recv_size),                     \
			 DAT_IB_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))

/**
 * Collects pieces of any size at every rank.
 *
 * The call is like dat_ib_collective_allgather(), but each piece has its own size and offset.
 */
#define dat_ib_collective_allgatherv(group, send_buffer, send_size, recv_buffer, recv_sizes, recv_offsets, context,    \
				     flags)                                                                            \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_ALLGATHERV_OP, (DAT_PVOID)(send_buffer), \
			 (DAT_COUNT)(send_size), (DAT_PVOID)(recv_buffer), (DAT_COUNT *)(recv_sizes),                  \
			 (DAT_COUNT *)(recv_offsets), DAT_IB_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))

/**
 * Exchanges equal pieces among all ranks.
 *
 * Every rank deals one piece of its send buffer to every rank.
 *
 * @see dat_ib_collective_alltoallv()
 */
#define dat_ib_collective_alltoall(group, send_buffer, send_size, recv_buffer, recv_size, context, flags)              \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_ALLTOALL_OP, (DAT_PVOID)(send_buffer),   \
			 (DAT_COUNT)(send_size), (DAT_PVOID)(recv_buffer), (DAT_COUNT)(recv_size),                     \
			 DAT_IB_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))

/**
 * Exchanges pieces of any size among all ranks.
 *
 * The call is like dat_ib_collective_alltoall(), but each piece has its own size and offset.
 */
#define dat_ib_collective_alltoallv(group, send_buffer, send_sizes, send_offsets, recv_buffer, recv_sizes,             \
				    recv_offsets, context, flags)                                                      \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_ALLTOALLV_OP, (DAT_PVOID)(send_buffer),  \
			 (DAT_COUNT *)(send_sizes), (DAT_COUNT *)(send_offsets), (DAT_PVOID)(recv_buffer),             \
			 (DAT_COUNT *)(recv_sizes), (DAT_COUNT *)(recv_offsets), DAT_IB_AS_CONTEXT(context),           \
			 (DAT_COMPLETION_FLAGS)(flags))

/**
 * Combines all ranks' data at one rank.
 *
 * The send buffers are combined, element by element, in the root's receive buffer.
 *
 * @see dat_ib_collective_allreduce()
 */
#define dat_ib_collective_reduce(group, send_buffer, send_size, recv_buffer, recv_size, op, type, root, context,       \
				 flags)                                                                                \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_REDUCE_OP, (DAT_PVOID)(send_buffer),     \
			 (DAT_COUNT)(send_size), (DAT_PVOID)(recv_buffer), (DAT_COUNT)(recv_size),                     \
			 (DAT_IB_COLLECTIVE_REDUCE_DATA_OP)(op), (DAT_IB_COLLECTIVE_DATA_TYPE)(type),                  \
			 (DAT_IB_COLLECTIVE_RANK)(root), DAT_IB_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))

/**
 * Combines all ranks' data at every rank.
 *
 * The call is like dat_ib_collective_reduce(), but every rank's receive buffer gets the result.
 */
#define dat_ib_collective_allreduce(group, send_buffer, send_size, recv_buffer, recv_size, op, type, context, flags)   \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_ALLREDUCE_OP, (DAT_PVOID)(send_buffer),  \
			 (DAT_COUNT)(send_size), (DAT_PVOID)(recv_buffer), (DAT_COUNT)(recv_size),                     \
			 (DAT_IB_COLLECTIVE_REDUCE_DATA_OP)(op), (DAT_IB_COLLECTIVE_DATA_TYPE)(type),                  \
			 DAT_IB_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))

/**
 * Combines all ranks' data, and deals the result out.
 *
 * The send buffers are combined as by dat_ib_collective_reduce(), and each rank gets one piece of the result.
 */
#define dat_ib_collective_reduce_scatter(group, send_buffer, send_size, recv_buffer, recv_sizes, op, type, context,    \
					 flags)                                                                        \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_REDUCE_SCATTER_OP,                       \
			 (DAT_PVOID)(send_buffer), (DAT_COUNT)(send_size), (DAT_PVOID)(recv_buffer),                   \
			 (DAT_COUNT *)(recv_sizes), (DAT_IB_COLLECTIVE_REDUCE_DATA_OP)(op),                            \
			 (DAT_IB_COLLECTIVE_DATA_TYPE)(type), DAT_IB_AS_CONTEXT(context),                              \
			 (DAT_COMPLETION_FLAGS)(flags))

/**
 * Gives each rank the combination of the ranks up to its own.
 *
 * The send buffers of those ranks are combined as by dat_ib_collective_reduce().
 */
#define dat_ib_collective_scan(group, send_buffer, send_size, recv_buffer, recv_size, op, type, context, flags)        \
	dat_extension_op((DAT_IB_COLLECTIVE_HANDLE)(group), DAT_IB_COLLECTIVE_SCAN_OP, (DAT_PVOID)(send_buffer),       \
			 (DAT_COUNT)(send_size), (DAT_PVOID)(recv_buffer), (DAT_COUNT)(recv_size),                     \
			 (DAT_IB_COLLECTIVE_REDUCE_DATA_OP)(op), (DAT_IB_COLLECTIVE_DATA_TYPE)(type),                  \
			 DAT_IB_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))

#endif
