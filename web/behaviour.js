import { colourOf } from './charts.js';
import { traceChart } from './diagnosis.js';
import { element, note, number, percent, section, stepLabels } from './dom.js';
import { plainTable, searchableTable } from './table.js';

/** @type {(time: string, zone: string) => string} */
export function clockText(time, zone) {
  return stepLabels({ start: time, seconds: 0, count: 1 }, zone, { day: 'numeric', month: 'short', hour: '2-digit', minute: '2-digit' })[0];
}

/** @type {(seconds: number | null) => string} */
function durationText(seconds) {
  if (seconds === null) return '';
  const [size, unit] = seconds >= 172800 ? [86400, 'd'] : seconds >= 5400 ? [3600, 'h'] : seconds >= 90 ? [60, 'min'] : [1, 's'];
  return `${number(seconds / size)} ${unit}`;
}

/** @type {(found: AnomaliesDocument, zone: string) => HTMLElement} */
export function anomaliesSection(found, zone) {
  const worst = found.anomalies.slice().sort((a, b) => b.score - a.score);
  const figures = worst.flatMap(({ entity, chart, reason }) => (
    chart ? [element('figure', {}, element('figcaption', {}, entity), traceChart(entity, chart, zone, 'Expected'), note(reason))] : []));
  return section('anomalies', 'When it was not itself', element('p', {}, found.summary[0]),
    note(`${found.summary.slice(1).join(' ')}${figures.length ? ' The grey band is what was expected.' : ''}`),
    element('div', { class: 'pair' }, ...figures),
    worst.length ? searchableTable([
      { title: 'Name', value: (row) => row.entity },
      { title: 'Start', value: (row) => row.start, show: (row) => clockText(row.start, zone) },
      { title: 'Severity', value: (row) => row.score, show: (row) => row.severity, numeric: true },
      { title: 'What', value: (row) => row.reason },
    ], worst) : null);
}

/**
 * One entity's segments, numbered where there is room, under a mark for each anomaly.
 * @type {(entity: string, found: PhasesDocument, anomalies: Anomaly[], zone: string) => HTMLElement}
 */
function timeline(entity, found, anomalies, zone) {
  const from = Date.parse(found.span.from);
  /** @type {(time: string) => number} */
  const along = (time) => (100 * (Date.parse(time) - from)) / (Date.parse(found.span.to) - from);
  /** @type {(stretch: Stretch) => string} */
  const place = ({ start, end }) => `left:${along(start)}%;width:${along(end) - along(start)}%`;
  const segments = found.segments.filter((row) => row.entity === entity).map((row) => element('span', {
    style: `${place(row)};background:${colourOf(row.phase - 1)}`, title: `${row.name}, from ${clockText(row.start, zone)}`,
  }, along(row.end) - along(row.start) > 1.5 ? `${row.phase}` : ''));
  const marks = anomalies.filter((row) => row.entity === entity).map((row) => element('span', { class: 'incident', style: place(row), title: row.reason }));
  return element('div', { class: 'timeline', role: 'img', 'aria-label': `The phases and anomalies of ${entity}` }, ...segments, ...marks);
}

/** @type {(found: PhasesDocument, anomalies: Anomaly[], zone: string) => HTMLElement} */
export function phasesSection(found, anomalies, zone) {
  const lives = found.entities.map((life, index) => element('div', {}, timeline(life.entity, found, anomalies, zone),
    element('details', found.entities.length === 1 && index === 0 ? { open: '' } : {},
      element('summary', { class: 'note' }, `${life.entity}: ${life.now.reason}`),
      plainTable([
        { title: 'Phase', value: (row) => row.phase, show: (row) => element('span', {}, element('span', { class: 'swatch', style: `background:${colourOf(row.phase - 1)}` }), `${row.phase}`) },
        { title: 'Name', value: (row) => row.name },
        { title: 'Count', value: (row) => row.count, numeric: true },
        { title: 'Time', value: (row) => percent(row.share), numeric: true },
        { title: 'Lasts', value: (row) => durationText(row.usual_seconds), numeric: true },
        { title: 'Every', value: (row) => durationText(row.period_seconds), numeric: true },
        { title: 'Uses', value: (row) => row.use_text },
      ], life.phases))));
  return section('phases', 'Phases', element('p', {}, found.summary[0]),
    note(`${found.summary.slice(1).join(' ')} Marks above a timeline are anomalies. A report follows the twelve with the worst.`),
    element('div', { class: 'note ends' }, element('span', {}, clockText(found.span.from, zone)), element('span', {}, clockText(found.span.to, zone))),
    ...lives);
}

/** @type {(found: IdentifyDocument) => HTMLElement} */
export function identifySection(found) {
  return section('identify', 'Known workloads', element('p', {}, found.summary.join(' ')), searchableTable([
    { title: 'Name', value: (row) => row.entity },
    { title: 'Workload', value: (row) => row.workload || '(none)' },
    { title: 'Sure', value: (row) => row.confidence, show: (row) => (row.confidence === null ? '' : percent(row.confidence)), numeric: true },
    { title: 'Why', value: (row) => row.reason },
  ], found.matches));
}
