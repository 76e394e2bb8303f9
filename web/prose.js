// Finds the sentences in a document, so that they can be put in the page's words.

const PROSE_KEYS = new Set(['summary', 'sentences', 'warnings', 'reason', 'cause', 'action', 'unchecked', 'problem', 'no_plan', 'basis_text']);
/** Users' own keys, or only numbers. */
const DATA_KEYS = new Set(['labels', 'chart', 'loadings', 'heatmap', 'map', 'day', 'scores', 'flame_graphs']);

/**
 * Changes the document in place.
 * @template Found
 * @param {Found} found
 * @param {(text: string) => string} change
 * @param {boolean} [isProse]
 * @returns {Found}
 */
export function reworded(found, change, isProse = false) {
  const holder = /** @type {Record<string, unknown>} */ (found);
  for (const [key, value] of Object.entries(holder)) {
    const prose = isProse || PROSE_KEYS.has(key);
    if (typeof value === 'string' && prose) holder[key] = change(value);
    else if (value && typeof value === 'object' && (isProse || !DATA_KEYS.has(key))) reworded(value, change, prose);
  }
  return found;
}
