// The offline report. Each section's document is in the page, and is parsed when a view first needs it.
import { app, learnKinds } from './app.js';
import { anomalyTable, identifySection } from './behaviour.js';
import { paintCharts } from './charts.js';
import { dataSection } from './data.js';
import { explainPage, outlierViews } from './diagnosis.js';
import { element, link, note, section } from './dom.js';
import { entityFacts, rowsOf, unknownName } from './entity.js';
import { choiceOfK, memberTable } from './groups.js';
import { hostPage } from './members.js';
import { overviewPage } from './overview.js';
import { phasesSection } from './phases.js';
import { reworded } from './prose.js';
import { drawView, fleetText, header, main, startShell } from './shell.js';
import { spanText, withPlainTimes } from './time.js';
import { TABS, sharedViews, viewOf } from './views.js';

/** Those that only make sense with a search box or a pointer are not printed. */
const UNPRINTED = ['machines', 'phases', 'patterns'];

/** @type {(id: string) => any} */
const embedded = (id) => JSON.parse(/** @type {HTMLElement} */ (document.getElementById(id)).textContent || '');
/** @type {ReportDocument} */
const report = embedded('document');
/** @type {Partial<Documents>} */
const parsed = {};

/** @type {(names: (keyof Sections)[]) => Documents} */
function documents(names) {
  for (const name of names) {
    if (!(name in parsed)) parsed[name] = report.sections.includes(name) ? reworded(embedded(`section-${name}`), withPlainTimes) : null;
  }
  return /** @type {Documents} */ (parsed);
}

/** @type {(name: string, found: Documents) => Content[]} */
function entityPage(name, found) {
  const { groups, outliers, anomalies, phases, plan } = found;
  const members = groups ? rowsOf(groups.members, name) : [];
  if (!members.length && plan && plan.hosts.some((host) => host.name === name)) return hostPage(name, found);
  if (groups && !members.length) return [unknownName(name, groups.members.map(({ entity }) => entity))];
  const [odd, events, lives] = [outliers ? rowsOf(outliers.outliers, name) : [], anomalies ? rowsOf(anomalies.anomalies, name) : [], phases ? rowsOf(phases.entities, name) : []];
  return [...entityFacts(name, found),
    groups ? section('use', 'What it uses', memberTable(groups, members)) : null,
    odd.length ? section('outliers', 'How it differs from its peers', ...outlierViews(odd)) : null,
    events.length ? section('anomalies', 'When it was not itself', anomalyTable(events)) : null,
    phases && lives.length ? phasesSection({ ...phases, entities: lives, sentences: {} }, events, 'Its phases') : null];
}

/** @type {() => Content[]} */
function otherFindings() {
  const items = report.headlines.map(({ section: name, text }) => element('li', {}, `${withPlainTimes(text).split(/(?<=\.) /)[0]} `, link('See more', views.has(name) ? name : 'patterns')));
  return items.length ? [section('findings', report.actions.length ? 'Also found' : 'Findings', element('ul', { class: 'findings' }, ...items))] : [];
}

const counts = learnKinds(report.kinds);
app.zone = report.zone;
app.panel = (what, names, show) => element('div', {}, ...show(documents(names)));
reworded(report, withPlainTimes);

/** @type {Record<string, View>} */
const allViews = {
  ...sharedViews(),
  overview: { title: () => 'Overview', draw: () => [...overviewPage(report), ...otherFindings()] },
  explain: viewOf('Explanation', 'The explanation', 'explain', explainPage),
  identify: viewOf('Known workloads', 'Known workloads', 'identify', (found) => [identifySection(found)]),
  entity: {
    under: 'machines',
    title: (query) => query.get('name') || '',
    draw: (query) => entityPage(query.get('name') || '', documents(['groups', 'attention', 'plan', 'replay', 'rightsize', 'outliers', 'anomalies', 'phases'])),
  },
  data: {
    title: () => 'The data, and the methods',
    draw() {
      const { groups } = documents(['groups']);
      return [dataSection(report.inspect, report.warnings, report.omitted), groups && choiceOfK(groups), note('Made by whorl. This file holds everything that it shows, and needs no network.')];
    },
  },
};
const views = new Map(Object.entries(allViews).filter(([, { needs }]) => !needs || needs.some((name) => report.sections.includes(name))));

const scope = () => element('div', {}, element('p', { class: 'scope' }, `${fleetText(counts)}${report.span ? `, ${spanText(report.span)} (${app.zone})` : ''}`),
  report.simulated ? element('p', { class: 'banner' }, 'Simulated data: these machines are made up.') : null);

function redraw() {
  document.body.classList.remove('printing');
  drawView({ views, source: 'report', scope, names: () => (documents(['groups']).groups || { members: [] }).members.map(({ entity }) => entity) });
}

/** From the overview, the whole report is printed, and from any other view just that. */
function prepareToPrint() {
  document.body.classList.add('printing');
  if (main.querySelector('h1.unseen')) {
    const rest = TABS.slice(1).flatMap((tab) => tab.views).flatMap((name) => (UNPRINTED.includes(name) ? [] : views.get(name) || []));
    const query = new URLSearchParams();
    main.append(...rest.map((view) => element('div', { class: 'chapter' }, element('h1', {}, view.title(query)), ...view.draw(query))));
  }
  header.append(element('h1', { class: 'title' }, 'Workload report'));
  paintCharts(true);
}

startShell(redraw);
window.addEventListener('beforeprint', prepareToPrint);
window.addEventListener('afterprint', redraw);
redraw();
