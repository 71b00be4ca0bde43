/* The --treenode-filter of Microsoft.Testing.Platform, on /suite/namespace/class/method. */
#pragma once
#include "base/error.h"
#include "model/test.h"

typedef struct TreeFilter TreeFilter;

/* The error (EXIT_USAGE) points at the fault. */
TreeFilter *tree_filter_parse(const char *text, GError **error);
void tree_filter_free(TreeFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TreeFilter, tree_filter_free)

bool tree_filter_matches(const TreeFilter *filter, const Test *test);
