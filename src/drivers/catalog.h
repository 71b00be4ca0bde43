/* All that is known about one suite: how to start it, what it holds, and its rules. */
#pragma once
#include "drivers/coverage/plan.h"
#include "drivers/frameworks/framework.h"
#include "drivers/reflection.h"
#include "drivers/settings/given.h"
#include "drivers/vstest_keys.h"
#include "formats/filter/filter.h"
#include "formats/xml.h"
#include "model/request.h"
#include "model/rules.h"
#include "model/test.h"

enum {
    THREADS_UNTOUCHED = 0,
    /* Asks for one host what THREADS_UNTOUCHED does for a catalog: the suite's own settings. */
    THREADS_OF_SUITE = -1,
};

struct Catalog {
    const Suite *suite;
    const Suite *placed; /* the paths that hosts are given: the suite itself, or its output copy */
    CoveragePlan *coverage; /* may be NULL */
    const Framework *framework;
    XmlNode *settings; /* the user's runsettings; never NULL */
    Given *given;
    SuiteRules *rules;
    int threads; /* for its hosts, or THREADS_UNTOUCHED */
    int seed;    /* for a framework that draws random test data: the same in every host */
    int cores;

    GPtrArray *tests;       /* owned, in the order of discovery */
    GHashTable *by_id;      /* the first Test with that id */
    GHashTable *by_class;   /* class name -> GPtrArray of Test */
    GHashTable *by_name;    /* the same by full name; NULL until it is needed */
    bool has_live_names;    /* code makes some names or traits, so each discovery may find others */
    bool needs_method_ids;  /* a second discovery, in HOST_MODE_METHODS */
    GHashTable *method_ids; /* test_method_key -> GPtrArray of ids */
    GPtrArray *found_again; /* of Test; NULL unless `tests` are restored and await confirmation */
    VstestKeys *keys;       /* what its tests' wires leave out */
    Reflection *reflection; /* until discovery is over; NULL for a command suite */
};

/* Takes `settings`. */
Catalog *catalog_new(const Suite *suite, XmlNode *settings, int cores, GError **error);
void catalog_free(Catalog *catalog);

/* From the assembly's attributes, once its settings are loaded. */
void catalog_read_rules(Catalog *catalog);

/* Takes a test that a host in that mode has discovered. */
void catalog_add(Catalog *catalog, HostMode mode, Test *test);

/* Takes the tests of an earlier discovery. A later one adds none, and serves catalog_confirm. */
void catalog_restore(Catalog *catalog, GPtrArray *tests);

/* Confirms each restored test that has been found again, under its id or its name. */
void catalog_confirm(Catalog *catalog);

/* After the first discovery: adds what only the assembly's attributes tell about the tests. */
void catalog_complete(Catalog *catalog);

/* Of Test, for the caller to free: those of the attribute's method, class or assembly. */
GPtrArray *catalog_tests_under(const Catalog *catalog, const Attribute *attribute);

/* The text of --filter as the suite reads it; NULL if it is no such filter. */
Filter *catalog_parse_filter(const Catalog *catalog, const char *text);

/* Rows share a name when their framework shortens their arguments. May be empty. */
const GPtrArray *catalog_namesakes(Catalog *catalog, const char *name);
