/** @type {Record<string, string>} By the start of a style's name. */
const kindsInWords = {
  native: 'native',
  inlined: 'inlined',
  kernel: 'kernel',
  jit: 'JIT',
  unknown: 'no name',
  cut: 'truncated',
};

/** @type {Record<string, string>} Likewise. Only wall time has these. */
const statesInWords = {
  running: 'on CPU',
  blocked: 'blocked',
  runnable: 'runnable',
};

/** @param {Func} func */
function kindOf({style}) { return style.slice(0, -1); }

class Tooltip {
  /** @param {Func[]} functions */
  constructor(functions) {
    this.functions = functions;
    this.element = byId('tooltip', HTMLElement);
    /** @type {Box?} */
    this.box = null;
  }

  /** @param {Box} box @param {number} x @param {number} y */
  show(box, x, y) {
    if (box !== this.box) this.element.replaceChildren(...this.describe(box));
    this.box = box;
    this.element.hidden = false;

    const gap = 14;
    this.element.style.left = '0';
    const {offsetWidth, offsetHeight} = this.element;
    const fitsBelow = y + gap + offsetHeight < innerHeight;
    this.element.style.left = `${clamp(x + gap, 0, innerWidth - offsetWidth - gap)}px`;
    this.element.style.top = `${fitsBelow ? y + gap : Math.max(0, y - 2 * gap - offsetHeight)}px`;
  }

  hide() { this.element.hidden = true; }

  /** @param {Box} box */
  describe(box) {
    const func = this.functions[box.func];
    const kind = kindOf(func);
    let origin = [func.module, kindsInWords[kind]].filter(Boolean).join(' · ');
    if (kind === 'thread') origin = box.parent ? 'threads of this name' : 'the chosen samples';
    if (kind in statesInWords) origin = `the time that was spent ${statesInWords[kind]}`;
    if (kind === 'cut') origin = 'stacks whose outer callers could not be found';

    const cells = this.figuresOf(box).map(cell => element('span', '', cell));
    return [
      element('div', 'name', func.name),
      element('div', 'origin', swatchOf(func.style), origin),
      element('div', 'figures', ...cells),
    ];
  }

  /**
   * Four cells for each line.
   * @param {Box} box
   * @returns {(Node|string)[]}
   */
  figuresOf(box) {
    /** @param {string} label @param {number} side @param {number} weight @param {number} samples */
    const line = (label, side, weight, samples) => {
      const sums = box.sums[side];
      const share = percent(sums.share(weight));
      return [label, share, weightInWords(weight, sums.series), countOf(samples, 'sample')];
    };

    const [now, before] = box.figures;
    const self = box instanceof CalleeBox ? line('Self', 0, now.self, now.selfSamples) : [];
    if (!before) return [...line('Total', 0, now.total, now.samples), ...self];
    return [
      ...line('Before', 1, before.total, before.samples),
      ...line('After', 0, now.total, now.samples),
      'Change',
      changeElement(box.share(0) - box.share(1)),
    ];
  }
}
