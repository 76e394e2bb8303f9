/* How a VM's DRS rules are kept in a store. One label lists them all, so that a later value ends a
 * rule without anyone having to know that it was there. */
#pragma once

/* As in "anti-affinity:prod/db;affinity:prod/shop", with the cluster's name before the rule's. */
#define WH_DRS_LABEL "drs-rules"
#define WH_DRS_APART "anti-affinity"
#define WH_DRS_TOGETHER "affinity"
#define WH_DRS_NONE "none"
#define WH_DRS_SEPARATOR ';'
