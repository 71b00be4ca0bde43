/* A port for a TCP socket that has asked for any. */
#pragma once
#include "lane/net/address.h"

/* Binds the socket to one that is free on all the machine's addresses too, as a test may bind it
 * again on another. Returns the port, or 0 when the socket is still unbound. */
int any_port_bind(int fd, Address address, bool (*is_barred)(int port));
