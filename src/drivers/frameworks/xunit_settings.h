/* xUnit's configuration, from all its routes, and what lanes changes in it for a host. */
#pragma once
#include "drivers/setup.h"

/* Whether that CollectionBehavior attribute puts every class in one collection. */
bool xunit_settings_make_one_collection(const Attribute *behavior);

/* Adds to the rules what it says of threads, failures and explicit tests. */
void xunit_settings_read(Catalog *catalog);

/* Whether it has explicit tests run with no filter naming them. */
bool xunit_settings_run_explicit(const Catalog *catalog);

void xunit_settings_configure(HostSetup *setup);

/* With parallelism off, the test process of xUnit v3 waits for its adapter to acknowledge each
 * message. With parallelism on and room for one collection, it does not. */
void xunit_settings_report_later(const HostSetup *setup, XmlNode *settings);
