/* What an assembly's metadata says of its tests before any host has discovered them. */
#pragma once
#include "drivers/catalog.h"

/* Roughly, and without their rows. Only until discovery is over. */
size_t declared_tests_count(const Catalog *catalog);

/* Whether it is certain that the text of --filter selects none of the suite's tests. */
bool declared_tests_are_left_out(const Catalog *catalog, const char *filter_text);
