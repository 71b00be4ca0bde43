/* Without a pid namespace, a test that ends every process of some name would end those of other
 * lanes too. So a signal to one of those fails as if it had gone. */
#pragma once
#include "lane/calls/call.h"

/* A CallHandler for kill. */
int signals_handle_kill(Call *call);
