'use strict';

// Numbers as words, and words as elements. Names reach the document only as text nodes.

/** @param {number} count @param {string} noun */
function countOf(count, noun) {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {number} nanoseconds */
function timeInWords(nanoseconds) {
  const units = ['ns', 'µs', 'ms', 's'];
  const step = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(1, nanoseconds)) / 3));
  return `${Number((nanoseconds / 1000 ** step).toPrecision(4))} ${units[step]}`;
}

/** @param {number} weight @param {Series} series */
function weightInWords(weight, series) {
  return series.isTime ? timeInWords(weight) : countOf(weight, 'event');
}

/** @param {number} share From 0 to 1. */
function percent(share) { return `${(100 * share).toFixed(2)}%`; }

/** @param {number} change Of a share. */
function changeElement(change) {
  const text = percent(Math.abs(change));
  if (text === percent(0)) return element('span', '', text);
  return change > 0 ? element('span', 'grew', `+${text}`) : element('span', 'shrank', `−${text}`);
}

/** @param {string} tag @param {string} className @param {...(Node|string)} children */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${id}`);
  return found;
}
