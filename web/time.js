// Times, all on the clocks of one zone.
import { app } from './app.js';

/** @type {Intl.DateTimeFormatOptions} */
export const CLOCK = { hour: '2-digit', minute: '2-digit' };
/** @type {Intl.DateTimeFormatOptions} */
export const DATE = { day: 'numeric', month: 'short' };
/** @type {Map<string, (time: number) => string>} */
const formats = new Map();

/**
 * A zone that the browser lacks is an offset.
 * @type {(parts: Intl.DateTimeFormatOptions, locale: string) => (time: number) => string}
 */
function makeFormat(parts, locale) {
  const offset = /([+-])(\d\d?):?(\d\d)?$/.exec(app.zone.includes('/') ? '' : app.zone);
  const shift = offset ? Number(`${offset[1]}60000`) * (60 * Number(offset[2]) + Number(offset[3] || 0)) : 0;
  let format = new Intl.DateTimeFormat(locale, { ...parts, timeZone: 'UTC' });
  try {
    if (!offset) format = new Intl.DateTimeFormat(locale, { ...parts, timeZone: app.zone });
  } catch (unknownZone) {
    app.zone = 'UTC';
  }
  return (time) => format.format(time + shift);
}

/** @type {(parts: Intl.DateTimeFormatOptions, time: number, locale?: string) => string} */
function formatted(parts, time, locale = 'en-GB') {
  const key = JSON.stringify([parts, locale, app.zone]);
  const format = formats.get(key) || makeFormat(parts, locale);
  formats.set(key, format);
  return format(time);
}

/** @type {(steps: Steps, parts: Intl.DateTimeFormatOptions) => string[]} */
export function stepLabels(steps, parts) {
  const format = makeFormat(parts, 'en-GB');
  return Array.from({ length: steps.count }, (_, k) => format(Date.parse(steps.start) + 1000 * steps.seconds * k));
}

/** @type {(time: string) => string} */
export const clockText = (time) => formatted({ ...DATE, ...CLOCK }, Date.parse(time));

/** @type {(time: string) => string} */
export const secondText = (time) => formatted({ ...DATE, ...CLOCK, second: '2-digit' }, Date.parse(time));

/** @type {(time: string | null) => string} */
export const dateText = (time) => (time ? formatted({ ...DATE, year: 'numeric' }, Date.parse(time)) : '');

/**
 * As a field of type datetime-local holds it, which is also how Swedes write it.
 * @type {(time: number) => string}
 */
export const fieldTime = (time) => formatted({ dateStyle: 'short', timeStyle: 'medium' }, time, 'sv-SE').replace(' ', 'T').replace(/:00$/, '');

/** @type {(span: Span) => string} */
export function spanText({ from, to }) {
  const long = Date.parse(to) - Date.parse(from) > 4 * 864e5;
  return long ? `${dateText(from)} to ${dateText(new Date(Date.parse(to) - 36e5).toISOString())}` : `${clockText(from)} to ${clockText(to)}`;
}

/** @type {(seconds: number | null) => string} */
export function durationText(seconds) {
  if (seconds === null) return '';
  const [size, unit] = seconds >= 172800 ? [86400, 'day'] : seconds >= 3600 ? [3600, 'hour'] : seconds >= 60 ? [60, 'minute'] : [1, 'second'];
  const count = Number((seconds / size).toPrecision(2));
  return `${count} ${unit}${count === 1 ? '' : 's'}`;
}

/**
 * whorl's sentences give times as a program would. A date that is part of a name is left alone.
 * @type {(text: string) => string}
 */
export function withPlainTimes(text) {
  return text.replace(/(^|[\s(])(\d{4}-\d\d-\d\d)(T[\d:.]+Z)?(?=$|[\s,;:)]|\.(?:$|\s))/g, (all, before, date, clock) => {
    if (Number.isNaN(Date.parse(date + (clock || '')))) return all;
    return before + (clock ? clockText(date + clock) : new Date(date).toLocaleDateString('en-GB', { ...DATE, year: 'numeric', timeZone: 'UTC' }));
  });
}
