// Each entity's timeline of phases, and for a watched process their flame graphs.
import { MUTED, colourOf } from './charts.js';
import { counted, element, note, percent, said, saidBesides, section, spanning } from './dom.js';
import { flameGraph } from './flame.js';
import { NAME_COLUMN, plainTable, searchableTable } from './table.js';
import { clockText, durationText, secondText } from './time.js';

const RUNS_DRAWN = 6;
const GRAPHS_OPEN = 2;

/** @type {(phase: {phase: number, idle?: boolean}) => string} */
const phaseColour = ({ phase, idle }) => (idle ? MUTED : colourOf(phase - 1));
/** @type {(phase: {phase: number, idle?: boolean}) => HTMLElement} */
const phaseSwatch = (phase) => element('span', { class: 'swatch', style: `color:${phaseColour(phase)}` });
/** @type {(phase: {name: string, workload?: string | null}) => string} */
const phaseTitle = ({ name, workload }) => (workload ? `${workload}: ${name}` : name);

/**
 * Segments, numbered where there is room, under a mark for each anomaly.
 * @type {(life: Life, span: Span, segments: Segment[], anomalies: Anomaly[]) => HTMLElement}
 */
function timeline({ entity, phases, watched }, span, segments, anomalies) {
  const [from, to] = [Date.parse(span.from), Date.parse(span.to)];
  /** @type {(time: string) => number} */
  const along = (time) => Math.min(Math.max((100 * (Date.parse(time) - from)) / (to - from), 0), 100);
  /** @type {(stretch: Stretch) => string} */
  const place = ({ start, end }) => `left:${along(start)}%;width:${along(end) - along(start)}%`;
  const bars = segments.map((row) => element('span', {
    style: `${place(row)};background:${phaseColour(phases.find(({ phase }) => phase === row.phase) || row)}`, 'data-phase': `${row.phase}`,
    title: `${row.phase_name}, from ${(watched ? secondText : clockText)(row.start)}`,
  }, along(row.end) - along(row.start) > 1.5 ? `${row.phase}` : ''));
  const marks = anomalies.filter((row) => row.entity === entity && along(row.end) > 0 && along(row.start) < 100)
    .map((row) => element('span', { class: 'incident', style: place(row), title: row.reason }));
  return spanning(element('div', { class: 'timeline', role: 'img', 'aria-label': `The phases and anomalies of ${entity}` }, ...bars, ...marks), from, to, entity);
}

/**
 * On one line, runs of a minute that lie days apart would vanish. So a long pause starts another.
 * @type {(life: Life, segments: Segment[], anomalies: Anomaly[]) => Content[]}
 */
function watchedTimelines(life, segments, anomalies) {
  const total = segments.reduce((sum, { start, end }) => sum + Date.parse(end) - Date.parse(start), 0);
  const starts = segments.flatMap(({ start }, i) => (i && Date.parse(start) - Date.parse(segments[i - 1].end) < total / 2 ? [] : [i]));
  const runs = starts.map((first, i) => segments.slice(first, starts[i + 1])).slice(-RUNS_DRAWN);
  return [runs.length < starts.length ? note(`These are the last ${runs.length} of ${counted(starts.length, 'time')} that it was watched.`) : null,
    ...runs.flatMap((run) => {
      const span = { from: run[0].start, to: run[run.length - 1].end };
      return [timeline(life, span, run, anomalies), element('p', { class: 'note ends' }, ...[span.from, span.to].map((time) => element('span', {}, secondText(time))))];
    })];
}

/** @type {(life: Life, open: boolean) => HTMLElement} */
const phaseTable = (life, open) => element('details', open ? { open: '' } : {}, element('summary', { class: 'note' }, life.now.reason),
  plainTable([
    { title: 'Phase', value: (row) => row.phase, show: (row) => element('span', {}, phaseSwatch(row), `${row.phase}`) },
    { title: 'Name', value: phaseTitle },
    { title: 'Count', value: (row) => row.count, numeric: true },
    { title: 'Share of the time', value: (row) => percent(row.share), numeric: true },
    { title: 'Lasts', value: (row) => durationText(row.usual_seconds), numeric: true },
    { title: 'Every', value: (row) => durationText(row.period_seconds), numeric: true },
    { title: 'Uses', value: (row) => row.use_text, prose: true },
  ], life.phases));

/**
 * `opened` is how many are open at first: those that took the most CPU time.
 * @type {(life: Life, opened: number) => Content[]}
 */
function flameGraphs({ entity, flame_graphs: graphs }, opened) {
  if (!graphs) return [];
  const sampled = graphs.phases.filter(({ samples }) => samples);
  if (!sampled.length) return [note('It has no flame graphs, since no stacks were sampled. That takes a busy process, and perf events.')];
  const busiest = sampled.filter(({ idle }) => !idle).sort((a, b) => b.seconds * Number(b.cores) - a.seconds * Number(a.cores)).slice(0, opened);
  return sampled.map((phase) => flameGraph(entity, graphs.functions, phase, [
    phase.role === 'serving' ? phaseSwatch(phase) : null,
    `Phase ${phase.phase}${phase.role === 'serving' ? '' : `, in the background (${phase.role})`}, ${phaseTitle(phase)} `,
    element('span', { class: 'note' }, `${durationText(phase.seconds)}${phase.cores === null ? '' : ` at ${phase.cores.toFixed(2)} cores`}, ${counted(phase.samples, 'stack')}`),
  ], busiest.includes(phase)));
}

/** @type {(life: Life, found: PhasesDocument, anomalies: Anomaly[]) => HTMLElement} */
function phasesOf(life, found, anomalies) {
  const alone = found.entities.length === 1;
  const segments = found.segments.filter((row) => row.entity === life.entity);
  const box = element('div', {}, ...(life.watched ? watchedTimelines(life, segments, anomalies) : [timeline(life, found.span, segments, anomalies)]),
    phaseTable(life, alone), ...flameGraphs(life, alone ? GRAPHS_OPEN : 0));
  box.addEventListener('click', ({ target }) => {
    const bar = /** @type {HTMLElement} */ (target).closest('.timeline [data-phase]');
    const graph = bar && box.querySelector(`details[data-phase="${bar.getAttribute('data-phase')}"]`);
    if (!graph) return;
    graph.setAttribute('open', '');
    graph.scrollIntoView();
  });
  return box;
}

/** @type {(found: PhasesDocument, anomalies: Anomaly[] | null, title?: string) => HTMLElement} */
export function phasesSection(found, anomalies, title = '') {
  /** @type {(life: Life) => HTMLElement} */
  const drawn = (life) => phasesOf(life, found, anomalies || []);
  const lives = found.entities.length > 1
    ? searchableTable('phases', [NAME_COLUMN, { title: 'Phases', value: (life) => life.now.reason, show: drawn }], found.entities) : found.entities.map(drawn)[0];
  const hasGraphs = found.entities.some(({ flame_graphs: graphs }) => graphs && graphs.phases.some(({ samples }) => samples));
  return section('phases', title, element('p', {}, said(found, 'verdict', 'watched')),
    note(`${saidBesides(found, 'verdict', 'watched')}${anomalies ? ' Marks above a timeline are anomalies.' : ''}`),
    found.entities.every(({ watched }) => watched) ? null : note(`A timeline runs from ${clockText(found.span.from)} to ${clockText(found.span.to)}.`),
    lives || null,
    hasGraphs ? note('In a flame graph, a call lies under its caller, and is as wide as its share of all the stacks that the phase has had. '
      + 'Click one to zoom in. The arrow keys move, Enter zooms in, and Escape zooms out.') : null);
}
