/* Requests to one server, with time-outs and retries. TLS is verified unless the user says not. A
 * redirect is never followed, so no secret can reach another host. One thread uses it at a time. */
#pragma once

#include "base/buffer.h"
#include "base/run.h"

#include <curl/curl.h>

typedef struct {
    const char *ca_file;
    bool insecure;
    int64_t timeout; /* Milliseconds; 0 for a minute. */
} wh_http_options;

/* A zeroed one may be closed. */
typedef struct {
    CURL *curl;
    struct curl_slist *headers;
    char *base; /* The URL, without its user, password, query or last slash. */
    char *user,
        *password; /* From the URL, or NULL. They are sent only if given to wh_http_log_in. */
} wh_http;

/* A URL with no scheme gets `scheme`. Cookies are kept. */
wh_status wh_http_open(wh_run *run, wh_http *self, const char *url, const char *scheme,
                       wh_http_options options);
/* "Name: value", for every request. */
wh_status wh_http_add_header(wh_run *run, wh_http *self, const char *header);
/* Basic authentication. */
void wh_http_log_in(wh_http *self, const char *user, const char *password);

typedef struct {
    long status;
    wh_buffer body;
    /* Set by the caller, if it can ask for less. A time-out, or a reply past the limit, then ends
     * the request at once, and sets `too_much`. */
    bool can_shrink, too_much;
} wh_http_reply;

enum { WH_HTTP_LARGEST_REPLY = 512 << 20 };

/* POSTs the body to base + path. It tries again, with backoff, after a broken or silent connection
 * and after 429, 502, 503 and 504, and honours Retry-After. It fails on those at last, and at once
 * on a bad certificate, a redirect, 401 and 403. Any other reply is the caller's to judge. */
wh_status wh_http_post(wh_run *run, wh_http *self, const char *path, const wh_buffer *body,
                       wh_http_reply *reply);
void wh_http_reply_free(wh_http_reply *reply);
void wh_http_close(wh_http *self);
