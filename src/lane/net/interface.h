/* A network interface in the lane that stands for the machine's, so that the network looks
 * available. It has no routes, and traffic goes where it would go without it. */
#pragma once

/* In the keeper, before it makes the lane: chooses one of the machine's that is up, if any is. */
void interface_choose(void);

/* In the lane, whose loopback has the machine's addresses: adds an interface with that one's name,
 * and moves its addresses there. Takes a NETLINK_ROUTE socket. Does nothing where the kernel has no
 * kind of link for it. */
void interface_add(int route);
