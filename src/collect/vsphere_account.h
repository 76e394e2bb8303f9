/* Which vCenter to ask and as whom: from the options, and else from govc's environment. */
#pragma once

#include "collect/collector.h"
#include "collect/http.h"

typedef struct {
    const char *url; /* Holds no secret, and does not end in /sdk. */
    const char *user, *password;
    wh_http_options http;
    wh_slice authorities; /* The certificates that GOVC_TLS_CA_CERTS lists, joined. */
} wh_vsphere_account;

wh_status wh_vsphere_account_read(wh_run *run, wh_pool *pool, const wh_collect_options *options,
                                  wh_vsphere_account *out);
