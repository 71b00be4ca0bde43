/* The --treenode-filter of Microsoft.Testing.Platform, on /suite/namespace/class/method. */
#pragma once
#include "base/error.h"
#include "formats/filter/query.h"

/* The properties that its terms ask for. A trait's value is its key, a separator and its value. */
#define TREE_SUITE "suite"
#define TREE_NAMESPACE "namespace"
#define TREE_CLASS "class"
#define TREE_METHOD "method"
#define TREE_TRAIT "trait"
#define TREE_TRAIT_SEPARATOR "\x1F"

/* The error (EXIT_USAGE) points at the fault. A path too short to reach a test is an error. */
Query *tree_filter_parse(const char *text, GError **error);
