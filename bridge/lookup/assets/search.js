// @ts-check
// The ranking of ../search.c, step for step, over the texts and weights that it exports.
/* exported search */
"use strict";
/** @typedef {Record<string, any>} Entry */
/** @typedef {{metrics: Entry[], counters: Entry[]}} Results */

/** @type {(text: string, entries: Results, known: Entry[]) => Results} */
const search = (() => {
  const MAX_WORDS = 16, LONGEST_WORD = 63, LONGEST_NAME = 127;
  const TYPO = 5, INSIDE = 6, PREFIX = 8, EXACT = 10, NEARLY_THE_NAME = 40, THE_NAME = 100;
  const COVERAGE_BONUS = 6;
  const FILLER_WORDS = "a an how is are of the what which in for".split(" ");

  /** @type {<T>(compute: (key: string) => T) => (key: string) => T} */
  const remembered = (compute) => {
    const results = new Map();
    return (key) => results.get(key) ?? results.set(key, compute(key)).get(key);
  };

  /** One character for each byte of UTF-8, as in C.
   * @type {(text: string) => string[]} */
  const wordsOf = remembered((text) =>
    Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("")
      .replace(/[A-Z]/g, (letter) => letter.toLowerCase()).match(/[a-z0-9\x80-\xff]+/g) ?? []);
  /** @type {(text: string) => string} */
  const compact = remembered((text) => wordsOf(text).join("").slice(0, LONGEST_NAME));

  /** @type {(typed: string, known: string) => boolean} */
  function withinTypo(typed, known) {
    const limit = typed.length >= 8 ? 2 : Number(typed.length >= 4);
    if (/^\d/.test(typed) || Math.abs(typed.length - known.length) > limit) {
      return false;
    }
    const costs = [Array.from({ length: known.length + 1 }, (_, j) => j)];
    for (let i = 1; i <= typed.length; i++) {
      const row = (costs[i] = [i]), above = costs[i - 1];
      for (let j = 1; j <= known.length; j++) {
        const swapped = i > 1 && j > 1 && typed[i - 1] === known[j - 2] && typed[i - 2] === known[j - 1];
        row[j] = Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + Number(typed[i - 1] !== known[j - 1]),
          swapped ? costs[i - 2][j - 2] + 1 : Infinity);
      }
    }
    return costs[typed.length][known.length] <= limit;
  }

  return (text, entries, known) => {
    const whole = compact(text);
    const words = wordsOf(text).map((word) => word.slice(0, LONGEST_WORD))
      .filter((word) => !FILLER_WORDS.includes(word)).slice(0, MAX_WORDS);
    const reworded = known.some((other) => other.same && words.includes(other.name));
    const synonyms = words.map((word) => {
      const other = known.findLast(({ name }) => word.startsWith(name) || withinTypo(word, name));
      return other ? [...(other.same ?? "").split(" "), ...other.related] : [];
    });
    const matches = remembered((found) => words.map((word, i) =>
      word === found || synonyms[i].includes(found) ? EXACT
        : word.length >= 3 && found.startsWith(word) ? PREFIX : withinTypo(word, found) ? TYPO : 0));

    /** @type {(entry: Entry, extra: number, spare: number) => number} */
    function score(entry, extra, spare) {
      const best = words.map(() => 0);
      let bonus = 0;
      for (const [prose, weight, isName] of entry.texts) {
        const found = wordsOf(prose).map((word) => matches(word.slice(0, LONGEST_WORD)));
        found.forEach((row) => row.forEach((match, i) => (best[i] = Math.max(best[i], weight * match))));
        if (isName) {
          const name = compact(prose);
          const fit = name === whole ? THE_NAME : !reworded && withinTypo(whole, name) ? NEARLY_THE_NAME : 0;
          words.forEach((word, i) => {
            best[i] = Math.max(best[i], fit || (word.length >= 4 && name.includes(word)) ? weight * INSIDE : 0);
          });
          const covered = found.length ? found.filter((row) => row.some(Boolean)).length / found.length : 0;
          bonus = Math.max(bonus, weight * (fit + COVERAGE_BONUS * covered));
        }
      }
      const missed = best.filter((match) => match === 0).length;
      return missed > spare || !words.length ? 0 : best.reduce((sum, match) => sum + match, bonus + extra);
    }

    /** @type {(list: Entry[], scores: number[]) => Entry[]} */
    const ranked = (list, scores) =>
      [...list.keys()].filter((i) => scores[i] > 0).sort((a, b) => scores[b] - scores[a]).map((i) => list[i]);

    for (let spare = 0; ; spare++) {
      const metrics = new Map(entries.metrics.map((metric) => [metric.name, score(metric, 0, spare)]));
      const counters = entries.counters.map((counter) => score(counter, counter.bonus, spare));
      if (spare === 0 && words.length >= 3 && ![...metrics.values(), ...counters].some(Boolean)) {
        continue;
      }
      entries.counters.forEach((counter, i) => {
        for (const [name, share] of counter.feeds) {
          metrics.set(name, Math.max(metrics.get(name) ?? 0, counters[i] * share));
        }
      });
      const totals = entries.metrics.map(({ name, bonus }) => (metrics.get(name) ?? 0) + (metrics.get(name) ? bonus : 0));
      return { metrics: ranked(entries.metrics, totals), counters: ranked(entries.counters, counters) };
    }
  };
})();
