/* A station's lane: opening it with its network, ports and variables, and closing it. */
#pragma once
#include "run/station.h"

/* Makes run->stations and opens the first lane, which settles run->isolated. */
bool stations_open(Run *run, GError **error);

/* Ends every lane and keeps its files. */
void stations_close(Run *run);

/* Gives the station a lane with station->network, unless it has one. Also replaces a lane that has
 * died, is soiled or has another network, once no host is at work in it. */
bool premises_open(Station *station, GError **error);

/* Whether its lane is alive, is not soiled and has station->network. */
bool premises_fit(const Station *station);

/* Ends its lane at once, so that the next is a new one. */
void premises_close(Station *station);

/* Adds stations until there are that many. */
void stations_extend(Run *run, int count);
