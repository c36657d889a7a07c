/*
 * A circular list whose links live in its members, as in the kernel, so that adding one cannot fail. Unlike with
 * <sys/queue.h>, a member can leave without naming its list, and may do so when it is on none.
 */
#pragma once

#include <stdbool.h>

#include "dapl/util/compiler.h"

/* The head of a list, or a member's link. A link that is on no list points to itself. */
struct list {
	struct list *next;
	struct list *previous;
};

/* The item that follows that link, or null at the list's end. `member` names the link within the type. */
#define list_after(link, head, type, member) ((link)->next == (head) ? NULL : container_of((link)->next, type, member))
#define list_first(head, type, member) list_after(head, head, type, member)

/* NOLINTBEGIN(bugprone-macro-parentheses): they declare the item */
#define list_for_each(type, item, head, member)                                                                        \
	for (type *item = list_first(head, type, member); item; item = list_after(&item->member, head, type, member))

/* The same, where the body may remove or free the item. It may remove no other. */
#define list_for_each_safe(type, item, head, member)                                                                   \
	for (type *item = list_first(head, type, member), *item##_next;                                                \
	     item && (item##_next = list_after(&item->member, head, type, member), true); item = item##_next)

/* Takes the first item again and again, so the body must remove it. It may remove any other too. */
#define list_while_first(type, item, head, member) for (type * item; (item = list_first(head, type, member));)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void list_init(struct list *list)
{
	list->next = list;
	list->previous = list;
}

static inline bool list_is_empty(const struct list *list)
{
	return list->next == list;
}

static inline void list_append(struct list *head, struct list *link)
{
	link->next = head;
	link->previous = head->previous;
	head->previous->next = link;
	head->previous = link;
}

static inline void list_remove(struct list *link)
{
	link->previous->next = link->next;
	link->next->previous = link->previous;
	list_init(link);
}
