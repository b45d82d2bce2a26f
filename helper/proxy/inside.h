/* Serves audit_inside.h. */
#pragma once

#include "helper/proxy/client.h"

client_step inside_start;
