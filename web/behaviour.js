import { app } from './app.js';
import { element, named, note, percent, said, saidBesides, section } from './dom.js';
import { linkToExplain } from './route.js';
import { NAME_COLUMN, searchableTable } from './table.js';
import { clockText } from './time.js';
import { MARKED, traceChart } from './trace.js';

/** @type {(text: string, stretch: Stretch) => Content} */
export const askingWhy = (text, { start, end, entity }) => (
  app.live ? element('a', { href: linkToExplain(Date.parse(start), Date.parse(end), entity), title: 'What changed then?' }, text) : text);

/** @type {(anomalies: Anomaly[], rows?: number) => HTMLElement} */
export function anomalyTable(anomalies, rows = undefined) {
  return searchableTable('anomalies', [
    NAME_COLUMN,
    { title: 'Start', value: (row) => row.start, show: (row) => askingWhy(clockText(row.start), row), numeric: true },
    { title: 'Severity', value: (row) => row.score, show: (row) => row.severity, numeric: true },
    { title: 'What', value: (row) => row.reason, prose: true },
  ], anomalies.slice().sort((a, b) => b.score - a.score), rows);
}

/** @type {(found: AnomaliesDocument) => HTMLElement} */
export function anomaliesSection(found) {
  const figures = found.anomalies.filter(({ chart }) => chart).sort((a, b) => b.score - a.score).map(({ entity, chart, reason, start, end }) => (
    element('figure', {}, element('figcaption', {}, named(entity)),
      traceChart(/** @type {Trace} */ (chart), { entity, band: 'expected', marks: [{ name: 'the anomaly', span: { from: start, to: end }, colour: MARKED }] }), note(reason))));
  return section('anomalies', '', element('p', {}, said(found, 'verdict')),
    note('Most anomalies need no action. They are here for when you know that something happened, and look for what.'),
    found.anomalies.length ? anomalyTable(found.anomalies) : null,
    element('div', { class: 'pair wide' }, ...figures), note(saidBesides(found, 'verdict')));
}

/** @type {(found: IdentifyDocument) => HTMLElement} */
export function identifySection(found) {
  return section('identify', '', element('p', {}, found.summary.join(' ')), searchableTable('identify', [
    NAME_COLUMN,
    { title: 'Workload', value: (row) => row.workload || '(none)' },
    { title: 'Sure', value: (row) => row.confidence, show: (row) => (row.confidence === null ? '' : percent(row.confidence)), numeric: true },
    { title: 'Why', value: (row) => row.reason },
  ], found.matches));
}
