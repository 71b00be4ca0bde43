/* Puts what tests left in their lanes' private folders at its real path. */
#pragma once
