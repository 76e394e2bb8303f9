/* How a VM's DRS rules are kept in a store. One label lists them all, so that a later value ends a
 * rule without anyone having to know that it was there. */
#pragma once

/* As in "anti-affinity:prod/db;affinity:prod/shop", with the cluster's name before the rule's.
 * A rule about hosts lists them: "on-hosts:prod/oracle=esx-1,esx-2". */
#define WH_DRS_LABEL "drs-rules"
#define WH_DRS_APART "anti-affinity"
#define WH_DRS_TOGETHER "affinity"
#define WH_DRS_ON_HOSTS "on-hosts"
#define WH_DRS_OFF_HOSTS "off-hosts"
/* In the order of wh_rule_kind. */
#define WH_DRS_KINDS WH_DRS_APART "|" WH_DRS_TOGETHER "|" WH_DRS_ON_HOSTS "|" WH_DRS_OFF_HOSTS
#define WH_DRS_HOSTS_MARK '='
#define WH_DRS_NONE "none"
#define WH_DRS_SEPARATOR ';'
