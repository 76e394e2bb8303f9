// Flame graphs, with the outermost calls at the top. To a screen reader, each is a tree of calls.
import { counted, element, note, percent } from './dom.js';

const ROW_PIXELS = 19;
/** Narrower calls appear on zooming in. */
const NARROWEST = 0.002;
/**
 * The calls that the reader has zoomed to and is at, by graph. They go by name, so that they outlast new data.
 * @type {Map<string, {zoom: string[], cursor: string[]}>}
 */
const flamePlaces = new Map();
let flameCount = 0;

/**
 * Gives the root. Callees are in the order of their names, so that two phases' graphs line up.
 * @type {(functions: string[], phase: FlamePhase) => Call}
 */
function callTree(functions, { frames, samples }) {
  /** @type {Call[]} */
  const calls = [{ name: 'all', samples, depth: 0, caller: null, callees: [] }];
  for (let i = 0; i < frames.length; i += 3) {
    const caller = calls[frames[i]];
    calls.push({ name: functions[frames[i + 1]], samples: frames[i + 2], depth: caller.depth + 1, caller, callees: [] });
    caller.callees.push(calls[calls.length - 1]);
  }
  calls.forEach(({ callees }) => callees.sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name)));
  return calls[0];
}

/** @type {(call: Call) => Call[]} */
const stackOf = (call) => (call.caller ? [...stackOf(call.caller), call] : [call]);

/** @type {(call: Call, names: string[]) => Call} */
function callAlong(call, [name, ...rest]) {
  const callee = call.callees.find((each) => each.name === name);
  return callee ? callAlong(callee, rest) : call;
}

/**
 * Where each call lies, as shares of the width, callers first.
 * @type {(zoom: Call) => {call: Call, left: number, width: number}[]}
 */
function layOutCalls(zoom) {
  const boxes = stackOf(zoom).slice(0, -1).map((call) => ({ call, left: 0, width: 1 }));
  /** @type {(call: Call, left: number) => number} */
  const place = (call, left) => {
    const width = call.samples / zoom.samples;
    if (width >= NARROWEST) {
      boxes.push({ call, left, width });
      call.callees.reduce((at, callee) => place(callee, at), left);
    }
    return left + width;
  };
  place(zoom, 0);
  return boxes;
}

/**
 * A warm hue that a function has in every graph.
 * @type {(name: string) => number}
 */
const flameHue = (name) => 5 + Array.from(name).reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 47, 0);

/** @type {(key: string, cursor: Call, shown: Call[]) => Call | null | undefined} */
function callAfterKey(key, cursor, shown) {
  const row = shown.filter(({ depth }) => depth === cursor.depth);
  if (key === 'ArrowLeft' || key === 'ArrowRight') return row[row.indexOf(cursor) + (key === 'ArrowLeft' ? -1 : 1)];
  if (key === 'ArrowDown') return shown.filter(({ caller }) => caller === cursor).sort((a, b) => b.samples - a.samples)[0];
  return key === 'ArrowUp' ? cursor.caller : null;
}

/**
 * Fills `graph`, and says in `status` which call the reader is at.
 * @type {(graph: HTMLElement, status: HTMLElement, root: Call, key: string) => void}
 */
function drawFlames(graph, status, root, key) {
  const place = flamePlaces.get(key) || { zoom: [], cursor: [] };
  const id = `flame-${flameCount += 1}`;
  /** @type {Map<Call, HTMLElement>} */
  const boxes = new Map();
  let cursor = root;
  /** @type {(call: Call) => string} */
  const described = (call) => `${call.name}: ${percent(call.samples / root.samples)}, ${counted(call.samples, 'stack')}`;
  /** @type {(call: Call) => string[]} */
  const namesTo = (call) => stackOf(call).slice(1).map(({ name }) => name);

  /** @type {(call: Call) => HTMLElement} */
  function moveTo(call) {
    const box = boxes.get(call);
    if (!box) return moveTo(call.caller || root);
    boxes.forEach((each) => each.setAttribute('aria-selected', `${each === box}`));
    graph.setAttribute('aria-activedescendant', box.id);
    status.textContent = described(call);
    cursor = call;
    place.cursor = namesTo(call);
    return box;
  }

  /** @type {(zoom: Call, at: Call) => void} */
  function zoomTo(zoom, at) {
    const laid = layOutCalls(zoom);
    boxes.clear();
    for (const { call, left, width } of laid) {
      const box = element('div', {
        id: `${id}-${boxes.size}`, role: 'treeitem', 'aria-level': `${call.depth + 1}`, 'aria-label': described(call), title: described(call),
        class: call.depth < zoom.depth || call === root ? 'caller' : '',
        style: `left:${100 * left}%;width:${100 * width}%;top:${call.depth * ROW_PIXELS}px;--hue:${flameHue(call.name)}`,
      }, call.name);
      box.addEventListener('click', () => zoomTo(call, call));
      boxes.set(call, box);
    }
    graph.style.height = `${(1 + Math.max(...laid.map(({ call }) => call.depth))) * ROW_PIXELS}px`;
    graph.replaceChildren(...boxes.values());
    place.zoom = namesTo(zoom);
    moveTo(at);
  }

  graph.addEventListener('keydown', (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || !/^(Arrow|Enter|Escape)/.test(event.key)) return;
    event.preventDefault();
    if (!event.key.startsWith('Arrow')) zoomTo(event.key === 'Enter' ? cursor : root, cursor);
    moveTo(callAfterKey(event.key, cursor, [...boxes.keys()]) || cursor).scrollIntoView({ block: 'nearest' });
  });
  flamePlaces.set(key, place);
  zoomTo(callAlong(root, place.zoom), callAlong(root, place.cursor));
}

/**
 * It is drawn when it is first opened, since a process may have a hundred phases.
 * @type {(entity: string, functions: string[], phase: FlamePhase, title: Content[], open: boolean) => HTMLElement}
 */
export function flameGraph(entity, functions, phase, title, open) {
  const graph = element('div', { class: 'flames', role: 'tree', tabindex: '0', 'aria-label': `The calls of phase ${phase.phase}` });
  const status = note('');
  const details = element('details', { class: 'profile', 'data-phase': `${phase.phase}`, ...(open ? { open: '' } : {}) }, element('summary', {}, ...title), graph, status);
  const fill = () => details.open && !graph.hasChildNodes() && drawFlames(graph, status, callTree(functions, phase), `${phase.phase} ${entity}`);
  details.addEventListener('toggle', fill);
  fill();
  return details;
}
