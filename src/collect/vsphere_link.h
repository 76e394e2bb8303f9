/* One connection to vCenter, with a login of its own. One thread uses it at a time. */
#pragma once

#include "collect/vsphere_account.h"
#include "collect/vsphere_xml.h"

/* How often one request is made, while each try finds that the login has lapsed. */
enum { WH_VSPHERE_TRIES = 3 };
#define WH_VSPHERE_LAPSED "NotAuthenticated"

/* It needs only `account`, and connects when it is first used. */
typedef struct {
    const wh_vsphere_account *account;
    wh_http http;
    xmlDoc *content; /* Names the server's managers. */
    bool logged_in;
    wh_phrase fault; /* The type of the last call's fault, or empty. */
} wh_vsphere_link;

typedef struct {
    const char *method;
    const char *type, *id; /* Of the object that is called. */
    const wh_buffer *arguments;
} wh_vsphere_request;

/* Does nothing while the login holds. */
wh_status wh_vsphere_log_in(wh_run *run, wh_vsphere_link *self);
/* A part of the service content, such as "perfManager". It lasts from the first login on. */
const char *wh_vsphere_service(const wh_vsphere_link *self, const char *path);
/* For requests that name a view or a token, which a new login would not know. */
wh_status wh_vsphere_call_once(wh_run *run, wh_vsphere_link *self, wh_vsphere_request request,
                               xmlDoc **reply);
/* It logs in again if it has to. */
wh_status wh_vsphere_call(wh_run *run, wh_vsphere_link *self, wh_vsphere_request request,
                          xmlDoc **reply);
/* The element that holds the `returnval`s. */
const xmlNode *wh_vsphere_response(const xmlDoc *reply);
/* Notes a fault, and fails with it. */
wh_status wh_vsphere_refused(wh_run *run, wh_vsphere_link *self, const char *method,
                             const char *type, const char *words);
bool wh_vsphere_fault_is(const wh_vsphere_link *self, const char *types);
wh_status wh_vsphere_now(wh_run *run, wh_vsphere_link *self, wh_time *now);
/* Logs out. */
void wh_vsphere_link_close(wh_vsphere_link *self);
