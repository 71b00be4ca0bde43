/* The machine's TCP port that stands for each of a lane's. A port keeps its place for as long as
 * the lane lives, in both families, so the kernel still reports conflicts within the lane. */
#pragma once
#include <stdbool.h>

/* The machine's port for one of the lane's; 0 when it has none yet. */
int port_map_real(int port);

/* The same, reserving one if need be; 0 when the machine has none left. */
int port_map_add(int port);

/* For a port that the kernel chose, and that a test may hand to a server outside. */
void port_map_add_unchanged(int port);

/* The port that the lane's processes know a machine's port by. */
int port_map_shown(int real);

/* Whether any port of the lane differs from the machine's. */
bool port_map_changes_any(void);
