/* Libraries, under any framework, with a feature that needs every test in one request. */
#pragma once

typedef struct Catalog Catalog;

/* Each names that feature, as SuiteRules.whole_source does, when it is on; else NULL. */
const char *reqnroll_whole_source(const Catalog *catalog);
const char *specflow_whole_source(const Catalog *catalog);
const char *verify_whole_source(const Catalog *catalog);
