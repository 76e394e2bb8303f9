#include "collect/vsphere_link.h"

#include <stdio.h>

#define LOGOUT_SECONDS 2L

const xmlNode *wh_vsphere_response(const xmlDoc *reply) {
    return wh_xml_find(xmlDocGetRootElement(reply), "Body/*");
}

const char *wh_vsphere_service(const wh_vsphere_link *self, const char *path) {
    return wh_xml_text(wh_xml_find(wh_vsphere_response(self->content), "returnval"), path);
}

bool wh_vsphere_fault_is(const wh_vsphere_link *self, const char *types) {
    return wh_slice_is(wh_slice_of(self->fault.text), types);
}

wh_status wh_vsphere_refused(wh_run *run, wh_vsphere_link *self, const char *method,
                             const char *type, const char *words) {
    const wh_vsphere_account *account = self->account;
    /* Servers differ in the type that they give this fault. */
    type = strstr(words, "maxQueryMetrics") ? "RestrictedByAdministrator" : type;
    snprintf(self->fault.text, sizeof self->fault.text, "%s", *type ? type : "ServerFault");
    if (wh_vsphere_fault_is(self, WH_VSPHERE_LAPSED)) {
        self->logged_in = false;
        return WH_FAIL(run,
                       "%s: forgets each login at once. Check that no proxy drops its cookie, and "
                       "that the user has the Read-only role.",
                       account->url);
    }
    if (wh_vsphere_fault_is(self, "InvalidLogin"))
        return WH_FAIL(run,
                       "%s: refused the user or password. Check GOVC_USERNAME, which needs its "
                       "domain as in name@vsphere.local, and GOVC_PASSWORD.",
                       account->url);
    if (wh_vsphere_fault_is(self, "NoPermission"))
        return WH_FAIL(run,
                       "%s: the user has no permission for %s. Give it the Read-only role on the "
                       "vCenter, propagated to children.",
                       account->url, method);
    /* A complaint about a request may quote it. */
    bool may_hold_secret = strcmp(method, "Login") == 0 || strstr(words, account->password);
    return WH_FAIL(run, "%s: %s failed (%s%s%.300s). The server's vpxd.log says more.",
                   account->url, method, self->fault.text, may_hold_secret || !*words ? "" : ": ",
                   may_hold_secret ? "" : words);
}

static void write_envelope(wh_buffer *out, wh_vsphere_request request) {
    wh_buffer_format(out,
                     "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"
                     "<soapenv:Envelope xmlns:soapenv=\"http://schemas.xmlsoap.org/soap/envelope/\""
                     " xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\">"
                     "<soapenv:Body><%s xmlns=\"urn:vim25\">",
                     request.method);
    wh_xml_put_reference(out, "_this", request.type, request.id);
    if (request.arguments) {
        wh_buffer_put(out, wh_buffer_text(request.arguments));
        out->failed |= request.arguments->failed;
    }
    wh_buffer_format(out, "</%s></soapenv:Body></soapenv:Envelope>", request.method);
}

wh_status wh_vsphere_call_once(wh_run *run, wh_vsphere_link *self, wh_vsphere_request request,
                               xmlDoc **reply) {
    WH_LOCAL_BUFFER(envelope);
    WH_AUTO(wh_http_reply_free) wh_http_reply answer = {0};
    self->fault.text[0] = '\0';
    wh_xml_free(reply);
    write_envelope(&envelope, request);
    WH_TRY(wh_http_post(run, &self->http, "/sdk", &envelope, &answer));
    *reply = wh_xml_parse(&answer.body);
    const xmlNode *response = wh_vsphere_response(*reply);
    if (response && strcmp((const char *)response->name, "Fault") == 0)
        return wh_vsphere_refused(run, self, request.method,
                                  wh_xml_type(wh_xml_find(response, "detail/*")),
                                  wh_xml_text(response, "faultstring"));
    if (response && answer.status == 200)
        return WH_OK;
    return WH_FAIL(run, "%s: its reply to %s is %s (HTTP %ld). %s", self->account->url,
                   request.method, answer.body.length ? "cut off, or not vSphere's" : "empty",
                   answer.status,
                   self->logged_in ? "Run it again: what has come is kept."
                                   : "Check that the URL is a vCenter's, with no path but /sdk.");
}

static wh_status connect_to_server(wh_run *run, wh_vsphere_link *self) {
    const wh_vsphere_account *account = self->account;
    WH_LOCAL_XML(content);
    wh_http_close(&self->http);
    WH_TRY(wh_http_open(run, &self->http, account->url, "https", account->http));
    if (account->authorities.length)
        curl_easy_setopt(self->http.curl, CURLOPT_CAINFO_BLOB,
                         (&(struct curl_blob){(void *)account->authorities.data,
                                              account->authorities.length, CURL_BLOB_COPY}));
    WH_TRY(wh_http_add_header(run, &self->http, "Content-Type: text/xml; charset=utf-8"));
    /* With no version named, the server speaks its oldest, which has no paging. */
    WH_TRY(wh_http_add_header(run, &self->http, "SOAPAction: \"urn:vim25/6.0\""));
    WH_TRY(wh_vsphere_call_once(
        run, self,
        (wh_vsphere_request){"RetrieveServiceContent", "ServiceInstance", "ServiceInstance"},
        &content));
    self->content = content;
    content = NULL;
    return WH_OK;
}

wh_status wh_vsphere_log_in(wh_run *run, wh_vsphere_link *self) {
    WH_LOCAL_BUFFER(arguments);
    WH_LOCAL_XML(reply);
    if (self->logged_in)
        return WH_OK;
    if (!self->content)
        WH_TRY(connect_to_server(run, self));
    curl_easy_setopt(self->http.curl, CURLOPT_COOKIELIST, "ALL"); /* Forgets a lapsed login. */
    wh_xml_put(&arguments, "userName", self->account->user);
    wh_xml_put(&arguments, "password", self->account->password);
    WH_TRY(wh_vsphere_call_once(run, self,
                                (wh_vsphere_request){"Login", "SessionManager",
                                                     wh_vsphere_service(self, "sessionManager"),
                                                     &arguments},
                                &reply));
    self->logged_in = true;
    return WH_OK;
}

wh_status wh_vsphere_call(wh_run *run, wh_vsphere_link *self, wh_vsphere_request request,
                          xmlDoc **reply) {
    for (int tries = 1;; tries++) {
        WH_TRY(wh_vsphere_log_in(run, self));
        wh_status status = wh_vsphere_call_once(run, self, request, reply);
        if (self->logged_in || tries == WH_VSPHERE_TRIES)
            return status;
    }
}

wh_status wh_vsphere_now(wh_run *run, wh_vsphere_link *self, wh_time *now) {
    WH_LOCAL_XML(reply);
    WH_TRY(wh_vsphere_call(
        run, self, (wh_vsphere_request){"CurrentTime", "ServiceInstance", "ServiceInstance"},
        &reply));
    return wh_xml_time(wh_vsphere_response(reply), "returnval", now)
               ? WH_OK
               : WH_FAIL(run, "%s: does not tell its time. Check that the URL is a vCenter's.",
                         self->account->url);
}

void wh_vsphere_link_close(wh_vsphere_link *self) {
    if (self->logged_in) {
        /* A run of its own is not cancelled, and keeps the message of any failure before. */
        WH_AUTO(wh_run_reset) wh_run quiet = {0};
        WH_LOCAL_XML(reply);
        curl_easy_setopt(self->http.curl, CURLOPT_TIMEOUT, LOGOUT_SECONDS);
        wh_vsphere_call_once(&quiet, self,
                             (wh_vsphere_request){"Logout", "SessionManager",
                                                  wh_vsphere_service(self, "sessionManager")},
                             &reply);
    }
    wh_http_close(&self->http);
    wh_xml_free(&self->content);
    self->logged_in = false;
}
