// What the graph and the timeline both need for painting.

/** @type {Map<string, string>} */
const knownFills = new Map();

/** @param {string} style A class of palette.css. */
function fillOf(style) {
  let fill = knownFills.get(style);
  if (!fill) {
    const probe = document.body.appendChild(element('span', style));
    knownFills.set(style, fill = getComputedStyle(probe).fill);
    probe.remove();
  }
  return fill;
}

/** @param {string} style */
function swatchOf(style) {
  const swatch = element('span', 'swatch');
  swatch.style.background = fillOf(style);
  return swatch;
}

/** @param {string} name A variable of page.css. */
function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Clears a canvas, and gives it the screen's pixels and the page's coordinates.
 * @param {HTMLCanvasElement} canvas
 */
function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = 'middle';
  return context;
}

/** @param {number} value @param {number} least @param {number} most */
function clamp(value, least, most) { return Math.max(least, Math.min(most, value)); }
