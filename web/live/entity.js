// One machine's served page: the fleet's findings on it, and its own series.
import { app } from '../app.js';
import { anomalyTable } from '../behaviour.js';
import { signedBar } from '../charts.js';
import { element, link, named, namedList, note, number, percent, said, section, unlessEmpty } from '../dom.js';
import { entityFacts, rowsOf, unknownName } from '../entity.js';
import { hostPage, notice, withoutFilters } from '../members.js';
import { phasesSection } from '../phases.js';
import { linkTo } from '../route.js';
import { NAME_COLUMN, plainTable, searchableTable } from '../table.js';
import { traceChart } from '../trace.js';
import { fleet } from './fleet.js';
import { apiLink, panel } from './panels.js';

const FULL_BAR_DEVIATIONS = 6;
const PEERS_NAMED = 8;

/** @type {(found: DescribeDocument) => HTMLElement} */
const levels = ({ metrics, judged }) => section('fingerprint', 'Against its peers', searchableTable('levels', [
  { title: 'Metric', value: (row) => row.metric, show: (row) => (row.finding ? element('strong', {}, `${row.metric} (unusual)`) : row.metric) },
  { title: 'Below | above', value: (row) => row.deviations, show: ({ deviations }) => (deviations === null || !judged ? '' : signedBar(deviations / FULL_BAR_DEVIATIONS, `${number(deviations)} deviations`)) },
  { title: 'Median', value: (row) => row.typical, show: (row) => row.typical_text, numeric: true },
  { title: 'p95', value: (row) => row.peak, show: (row) => row.peak_text, numeric: true },
  { title: 'Peers that have it', value: (row) => row.peer_count, numeric: true },
], metrics));

/** @type {(found: DescribeDocument) => Content[]} */
function portrait(found) {
  const { entity, peers } = found;
  const figures = found.metrics.flatMap(({ metric, chart, reason, peer_count: count }) => (chart ? [element('figure', {}, element('figcaption', {}, metric),
    traceChart(chart, { entity, band: count === 1 ? 'its one peer' : `80% of its ${number(count)} peers` }), note(reason))] : []));
  return [
    section('verdict', 'How it behaves', element('p', {}, said(found, 'verdict')),
      peers.count ? element('p', { class: 'note', id: 'peers' }, `Its ${peers.count === 1 ? 'peer is' : `${number(peers.count)} peers are`} ${peers.name}: `, namedList(peers.entities, 'entity', PEERS_NAMED), '.') : null),
    section('series', '', element('div', { class: 'pair wide' }, ...figures),
      element('p', { class: 'note' }, 'Drag over a chart, or ', link('choose a span', 'explain', { entity }), ', to ask what changed then.')),
    levels(found),
    section('alike', 'Look-alikes', ...unlessEmpty(found.look_alikes, `There is no other ${app.noun}.`, () => [plainTable([
      NAME_COLUMN,
      { title: 'Group', value: (row) => row.group, show: (row) => named(row.group, 'group') },
      { title: "Distance, % of a typical other's", value: (row) => percent(row.distance), numeric: true },
      { title: 'Compare', value: () => '', show: (row) => element('a', { href: linkTo('compare', { subject: entity, against: row.entity }), 'aria-label': `Compare with ${row.entity}` }, 'Compare') },
    ], found.look_alikes)])),
  ];
}

/** @type {(name: string) => Content[]} */
function entityPanels(name) {
  return [
    app.panel('what is known of it', ['groups', 'attention', 'plan', 'rightsize'], (found) => entityFacts(name, found)),
    panel('how it behaves', [apiLink('describe', { subject: name })], portrait),
    panel('its past', [apiLink('report', { only: 'anomalies,phases', entity: name })], (/** @type {Partial<Sections>} */ { anomalies, phases }) => {
      const events = anomalies ? rowsOf(anomalies.anomalies, name) : [];
      const lives = phases ? rowsOf(phases.entities, name) : [];
      return [events.length ? section('anomalies', 'When it was not itself', anomalyTable(events, 5)) : null,
        phases && lives.length ? phasesSection({ ...phases, entities: lives, sentences: {} }, events, 'Its phases') : null];
    }),
  ];
}

/** @type {View} */
export const entityView = {
  under: 'machines',
  title: (query) => query.get('name') || '',
  draw(query) {
    const name = query.get('name') || '';
    /** @type {Content[] | null} */
    let parts = null;
    // Whether it is there is settled first, so that a wrong name gets one message and not one from each panel.
    return [panel('this name', [apiLink('inspect')], (/** @type {InspectDocument} */ { entities }) => {
      const own = entities.find((entity) => entity.name === name && entity.samples);
      if (!own) return [fleet.names.includes(name) ? notice(`The filters hide ${name}. `, withoutFilters('Show it without them'), '.') : unknownName(name, fleet.names)];
      const isHost = own.kind === 'host' && !['host', 'node'].includes(app.noun);
      parts = parts || (isHost ? [app.panel('this host', ['groups', 'plan', 'replay', 'attention'], (found) => hostPage(name, found)),
        element('p', {}, link('See its own series', 'entity', { name, kind: 'host' }))] : entityPanels(name));
      return parts;
    })];
  },
};
