/* The --treenode-filter of Microsoft.Testing.Platform, on /suite/namespace/class/method. */
#pragma once
#include "base/error.h"
#include "model/test.h"

/* The properties that its terms ask for. A trait's value is its key, a separator and its value. */
#define TREE_SUITE "suite"
#define TREE_NAMESPACE "namespace"
#define TREE_CLASS "class"
#define TREE_METHOD "method"
#define TREE_TRAIT "trait"
#define TREE_TRAIT_SEPARATOR "\x1F"

typedef struct Query TreeFilter; /* formats/filter/query.h */

/* The error (EXIT_USAGE) points at the fault. A path too short to reach a test is an error. */
TreeFilter *tree_filter_parse(const char *text, GError **error);
void tree_filter_free(TreeFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TreeFilter, tree_filter_free)

bool tree_filter_matches(const TreeFilter *filter, const Test *test);
