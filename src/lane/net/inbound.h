/* Connections from the machine to a port that a test has opened in its lane. */
#pragma once
