// A panel asks the API one question and draws the answer, or says why it cannot.
import { capital } from '../app.js';
import { bullets, element, percent } from '../dom.js';
import { reworded } from '../prose.js';
import { FILTERS, currentQuery, queryText } from '../route.js';
import { settle } from '../shell.js';
import { inPageWords } from './words.js';

const RETRY_MILLISECONDS = 2000;
/** @type {Panel[]} */
let panels = [];
let asking = new AbortController();

/** @type {(command: string, own?: Query) => string} */
export const apiLink = (command, own = {}) => `api/v1/${command}${queryText({ ...currentQuery((key) => FILTERS.includes(key)), ...own })}`;

/**
 * A relative URL would inherit any user name and password from the page's, which fetch refuses.
 * @type {(link: string, signal?: AbortSignal) => Promise<Response>}
 */
export const ask = (link, signal) => fetch(new URL(link, window.location.origin + window.location.pathname).href, { signal });

/** @type {(link: string, signal?: AbortSignal, waiting?: () => void) => Promise<string>} */
export async function answerTo(link, signal = undefined, waiting = () => {}) {
  let reply = await ask(link, signal);
  while (reply.status === 503) {
    waiting();
    await new Promise((resolve) => { setTimeout(resolve, RETRY_MILLISECONDS); });
    reply = await ask(link, signal);
  }
  return reply.text();
}

/**
 * Draws it anew, and keeps what the reader had opened, chosen and focused. Tables keep their own state.
 * @type {(box: HTMLElement, parts: Content[]) => void}
 */
function replaceContent(box, parts) {
  /** @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag) => HTMLElementTagNameMap[Tag][]} */
  const all = (tag) => Array.from(box.querySelectorAll(tag));
  const controls = () => Array.from(box.querySelectorAll('input, select, button, summary, a, [role=tree]'));
  const focused = controls().indexOf(/** @type {Element} */ (document.activeElement));
  const [opened, chosen] = [all('details').map(({ open }) => open), all('select').map(({ value }) => value)];
  box.replaceChildren(element('div', {}, ...parts));
  all('details').forEach((details, i) => { details.open = i < opened.length ? opened[i] : details.open; });
  all('select').forEach((select, i) => {
    if (select.value === chosen[i] || !Array.from(select.options).some(({ value }) => value === chosen[i])) return;
    select.value = chosen[i];
    select.dispatchEvent(new Event('change'));
  });
  const again = /** @type {HTMLInputElement | undefined} */ (controls()[focused]);
  if (again) again.focus({ preventScroll: true });
  if (again && again.type === 'search') again.setSelectionRange(again.value.length, again.value.length);
}

/** @type {(what: string, cause: string, retry: () => void) => HTMLElement} */
function failure(what, cause, retry) {
  const again = element('button', { type: 'button', class: 'more' }, 'Try again');
  again.addEventListener('click', retry);
  return element('div', { class: 'failed', role: 'alert' }, element('p', {}, element('strong', {}, `Cannot show ${what}. `), capital(cause)), again);
}

/**
 * `what` completes "Finding ..." and "Cannot show ...". It needs an answer to each of the links.
 * @type {(what: string, links: string[], show: (...found: any[]) => Content[]) => HTMLElement}
 */
export function panel(what, links, show) {
  const { signal } = asking;
  const progress = element('span', {});
  const box = element('div', { 'aria-busy': 'true' }, element('p', { class: 'loading', role: 'status' }, `Finding ${what}… `, progress));
  let drawn = '';

  async function answer() {
    const texts = await Promise.all(links.map((link) => answerTo(link, signal, () => { progress.textContent = 'The server is busy; waiting for a turn.'; })));
    if (texts.join() === drawn) return;
    const found = texts.map((text) => reworded(JSON.parse(text), inPageWords));
    const failed = found.find(({ error }) => error);
    replaceContent(box, failed ? [failure(what, failed.error.cause, self.load)] : show(...found));
    drawn = texts.join();
  }

  /** @type {Panel} */
  const self = {
    progress,
    requests: links.map((link) => link.slice('api/v1/'.length)),
    busy: false,
    stale: false,
    load() {
      // One that is on its way is let finish, or a store that changes often would never be shown.
      self.stale = self.busy;
      if (self.busy) return;
      self.busy = true;
      answer().catch((problem) => {
        drawn = '';
        replaceContent(box, [failure(what, `the server gave no usable answer (${problem}).`, self.load)]);
      }).then(() => {
        self.busy = false;
        box.removeAttribute('aria-busy');
        if (signal.aborted) return;
        settle();
        if (self.stale) self.load();
      });
    },
  };
  panels.push(self);
  Promise.resolve().then(self.load);
  return box;
}

/** @type {(found: {warnings: string[]}) => Content} */
export const notesOn = ({ warnings }) => (warnings.length ? element('details', { class: 'note' }, element('summary', {}, 'Notes on the data'), bullets(warnings, 'note')) : null);

/** Stops waiting for the view's answers, which lets the server stop working on them. */
export function closePanels() {
  asking.abort();
  asking = new AbortController();
  panels = [];
}

export function reloadPanels() {
  panels.forEach((each) => each.load());
}

/** @type {(running: Status['running']) => void} */
export function showProgress(running) {
  for (const { requests, progress } of panels) {
    const work = running.find((each) => requests.includes(each.request));
    if (work && work.stage) progress.textContent = `${work.stage}: ${percent(work.done / Math.max(work.total, 1))}`;
  }
}
