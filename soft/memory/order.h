/* Ordering between processes, which ThreadSanitizer can see neither in a second mapping nor in a raw system call. */
#pragma once

#include <stdatomic.h>

#if defined(__has_feature)
#if __has_feature(thread_sanitizer) && !defined(__SANITIZE_THREAD__)
#define __SANITIZE_THREAD__ 1
#endif
#endif

#ifdef __SANITIZE_THREAD__
__attribute__((weak)) atomic_uint order_witness;

/* Call before anything is handed to a peer, and after anything has come from one. */
#define order_with_peer() ((void)atomic_fetch_add(&order_witness, 1))
#define order_fence(order) order_with_peer()
#else
#define order_with_peer() ((void)0)
#define order_fence(order) atomic_thread_fence(order)
#endif
