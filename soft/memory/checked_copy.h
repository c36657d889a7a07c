/*
 * Copies that the kernel makes. Soft pins nothing, so a region's pages may be gone or read-only by the time that a
 * peer uses its key. A plain copy would then kill the process, where these return false.
 */
#pragma once

#include <stdint.h>

#include "dapl/util/lock.h"

struct iov_list;
struct layout_cursor;

/*
 * A memfd that we have mapped, so that the kernel copies between it and a region in one call. Unlike process_vm_readv,
 * that call is allowed in every sandbox. Where no memfd can be made a pipe serves, at two calls for each page.
 */
struct bounce_file {
	struct lock lock; /* the last in the order of locks */
	int fd;		  /* of the file, or the pipe's end for reading */
	int write_fd;	  /* of the pipe */
	uint8_t *bytes;	  /* null for a pipe */
};

/* Both descriptors must be -1 at first. A failure is logged. */
bool bounce_file_open(struct bounce_file *file);
void bounce_file_close(struct bounce_file *file);

/* As the calls of copy.h with these names. */
bool checked_copy_to_iov(struct bounce_file *file, const struct iov_list *iov, const uint8_t *from, size_t body);
bool checked_copy_from_iov(struct bounce_file *file, uint8_t *to, const struct iov_list *iov);
bool checked_copy_from_iov_in_order(struct bounce_file *file, uint8_t *to, const struct iov_list *iov, size_t body);
/* These pass that many of a layout's bytes, in any order. */
bool checked_copy_to_layout(struct bounce_file *file, struct layout_cursor *to, const uint8_t *from, size_t size);
bool checked_copy_from_layout(struct bounce_file *file, uint8_t *to, struct layout_cursor *from, size_t size);
/* Tests a word before an atomic operation, which the kernel cannot do for us. It changes nothing. */
bool word_is_writable(uint64_t *word);
