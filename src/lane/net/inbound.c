#include "lane/net/inbound.h"
