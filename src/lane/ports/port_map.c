#include "lane/ports/port_map.h"

#include "lane/net/reservations.h"

#include <stdint.h>

static uint16_t real_of[UINT16_MAX + 1], shown_of[UINT16_MAX + 1];
static bool changes_any;

int port_map_real(int port)
{
    return real_of[port];
}

int port_map_add(int port)
{
    int reservation_fd; /* stays open until the keeper exits */
    if (real_of[port] == 0 && (real_of[port] = port_reserve(&reservation_fd)) != 0) {
        shown_of[real_of[port]] = port;
        changes_any = true;
    }
    return real_of[port];
}

void port_map_add_unchanged(int port)
{
    if (real_of[port] == 0)
        real_of[port] = port;
}

int port_map_shown(int real)
{
    return shown_of[real] != 0 ? shown_of[real] : real;
}

bool port_map_changes_any(void)
{
    return changes_any;
}
