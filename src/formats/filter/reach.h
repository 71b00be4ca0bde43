/* Whether a filter could select tests of which only the class and the method are known. */
#pragma once
#include "formats/filter/filter.h"

typedef struct {
    const char *class_name; /* with no type arguments */
    const char *method;
    bool has_arguments; /* its tests' names may hold any further text, after the outermost class */
} DeclaredTest;

/* False only if no test of that method can match. */
bool filter_may_reach(const Filter *filter, DeclaredTest test);
