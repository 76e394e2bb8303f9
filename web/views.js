// The views that the report and the served page share, by the names that they have in the URL.
import { rightsizeSection, rulesSection } from './advice.js';
import { app } from './app.js';
import { attentionPage } from './attention.js';
import { anomaliesSection } from './behaviour.js';
import { correlateSection } from './correlate.js';
import { outliersPage } from './diagnosis.js';
import { section } from './dom.js';
import { dominantSection } from './dominant.js';
import { factorsSection } from './factors.js';
import { groupsPage, memberTable } from './groups.js';
import { clusterPage, groupPage, hostPage, incidentPage, workloadPage } from './members.js';
import { phasesSection } from './phases.js';
import { planPage, replaySection } from './plan.js';

/** The questions that people come with, and the views that answer each. */
export const TABS = [
  { title: 'Overview', views: ['overview'] },
  { title: 'Needs attention', views: ['attention', 'outliers'] },
  { title: 'What we run', views: ['groups', 'machines', 'compare', 'identify', 'patterns'] },
  { title: 'What we can save', views: ['plan', 'rightsize', 'replay', 'rules'] },
  { title: 'What happened', views: ['anomalies', 'explain', 'phases', 'months', 'epochs'] },
  { title: 'Methods', views: ['data'] },
];

/**
 * A view of one command's document.
 * @template {keyof Sections} Name
 * @param {string} label
 * @param {string} title
 * @param {Name} command
 * @param {(found: Sections[Name]) => Content[]} show
 * @returns {View}
 */
export function viewOf(label, title, command, show) {
  return { label, title: () => title, needs: [command], draw: () => [app.panel(title.toLowerCase(), [command], (found) => show(/** @type {Sections[Name]} */ (found[command])))] };
}

/** @type {(under: string, commands: (keyof Sections)[], show: (name: string, found: Documents) => Content[]) => View} */
const pageOf = (under, commands, show) => ({
  under, title: (query) => query.get('name') || '', draw: (query) => [app.panel('this page', commands, (found) => show(query.get('name') || '', found))],
});

/** @type {() => Record<string, View>} */
export const sharedViews = () => ({
  attention: viewOf('Incidents', 'What needs attention', 'attention', attentionPage),
  outliers: viewOf('Odd ones out', 'The odd ones out', 'outliers', outliersPage),
  groups: viewOf('Groups', 'Kinds of workload', 'groups', groupsPage),
  machines: viewOf(`Every ${app.noun}`, `Every ${app.noun}`, 'groups', (found) => [section('machines', '', memberTable(found, found.members))]),
  patterns: {
    label: 'Patterns',
    title: () => 'Patterns in the load',
    needs: ['factors', 'correlate', 'dominant'],
    draw: () => [app.panel('the patterns', ['factors'], ({ factors }) => [factors && factorsSection(factors)]),
      app.panel('who moves together', ['correlate'], ({ correlate }) => [correlate && correlateSection(correlate)]),
      app.panel('what each needs most', ['dominant'], ({ dominant }) => [dominant && dominantSection(dominant)])],
  },
  plan: viewOf(app.noun === 'pod' ? 'Nodes' : 'Hosts', `How few ${app.noun === 'pod' ? 'nodes' : 'hosts'} will do`, 'plan', (plan) => planPage(plan)),
  rightsize: viewOf('Sizes', 'The right size for each', 'rightsize', (found) => [rightsizeSection(found)]),
  replay: viewOf('Load so far', "How today's placement fares", 'replay', (found) => [replaySection(found)]),
  rules: viewOf('Rules', `What should share a ${app.noun === 'pod' ? 'node' : 'host'}`, 'rules', (found) => [rulesSection(found)]),
  anomalies: viewOf('Anomalies', 'When each was not itself', 'anomalies', (found) => [anomaliesSection(found)]),
  phases: {
    ...viewOf('Phases', 'Phases', 'phases', () => []),
    draw: () => [app.panel('the phases', ['phases', 'anomalies'], ({ phases, anomalies }) => [phases && phasesSection(phases, anomalies && anomalies.anomalies)])],
  },
  group: pageOf('groups', ['groups', 'attention'], groupPage),
  host: pageOf('plan', ['groups', 'plan', 'replay', 'attention'], hostPage),
  cluster: pageOf('plan', ['groups', 'plan', 'attention'], clusterPage),
  workload: pageOf('machines', ['groups', 'rightsize', 'attention'], workloadPage),
  incident: { under: 'attention', title: () => 'Incident', draw: (query) => [app.panel('the incident', ['attention', 'groups'], (found) => incidentPage(query, found))] },
});
