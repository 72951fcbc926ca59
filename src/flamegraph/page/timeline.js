const axisHeight = 16;
const barWidth = 4;

/**
 * For each node, the layer of a bar that its samples are in: 0, or from 1 that of their state.
 * @param {Data} data
 */
function layersOf({tree: {func, parent}, functions}) {
  const states = Object.keys(statesInWords);
  const own = functions.map(it => 1 + states.indexOf(kindOf(it)));
  const layers = new Uint8Array(func.length);
  for (let node = 1; node < func.length; ++node)
    layers[node] = own[func[node]] || layers[parent[node]];
  return layers;
}

/** The weight of the chosen threads over time, on which a span can be chosen. */
class Timeline {
  /** @param {Data} data @param {() => void} onChange */
  constructor(data, onChange) {
    this.duration = data.sides[0].duration;
    this.layers = layersOf(data);
    this.onChange = onChange;
    this.canvas = byId('timeline', HTMLCanvasElement);
    /** @type {Span?} */
    this.span = null;
    /** @type {number[][]} The weights of the layers of each. */
    this.bars = [];
    /** @type {number?} Where the drag started. */
    this.anchor = null;
    this.isChangePending = false;

    this.canvas.onpointerdown = event => {
      this.anchor = event.offsetX;
      this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointermove = event => this.drag(event.offsetX);
    this.canvas.onpointerup = event => this.drag(event.offsetX);
    this.canvas.onlostpointercapture = () => this.anchor = null;
    this.canvas.onkeydown = event => this.press(event);
  }

  /** @param {Series} series @param {boolean[]} threads Which are chosen. */
  show(series, threads) {
    const {node, time, thread, period, lasts} = series;
    // With few samples in each, bars would show only how the two rates beat.
    const count = Math.ceil(clamp(time.length / 10, 30, this.canvas.clientWidth / barWidth));
    const bars = Array.from({length: count}, () => [0, ...Object.keys(statesInWords).map(() => 0)]);
    const scale = count / this.duration;
    for (let at = 0; at < time.length; ++at) {
      if (!threads[thread[at]]) continue;
      const last = Math.floor(time[at] * scale);
      const layer = this.layers[node[at]];
      if (!lasts) {
        bars[last][layer] += period[at];
        continue;
      }
      const first = Math.max(0, Math.floor((time[at] - period[at] / 1000) * scale));
      for (let bar = first; bar <= last; ++bar) {
        bars[bar][layer] += periodWithin(series, at, bar / scale, (bar + 1) / scale) ?? 0;
      }
    }
    this.bars = bars;
    this.paint();
  }

  /**
   * A click chooses everything again.
   * @param {number} x
   */
  drag(x) {
    if (this.anchor === null) return;
    const [start, end] = [Math.min(x, this.anchor), Math.max(x, this.anchor)].map(
        edge => clamp(edge / this.canvas.clientWidth, 0, 1) * this.duration);
    this.choose(Math.abs(x - this.anchor) < 3 ? null : {start, end});
  }

  /**
   * Left and right move the span, up and down halve and double it.
   * @param {KeyboardEvent} event
   */
  press(event) {
    const {start, end} = this.span ?? {start: 0, end: this.duration};
    const size = end - start;
    /** @type {Record<string, number[]>} */
    const moves = {
      ArrowLeft: [start - size / 2, size],
      ArrowRight: [start + size / 2, size],
      ArrowUp: [start + size / 4, size / 2],
      ArrowDown: [start - size / 2, size * 2],
      Escape: [0, this.duration],
    };
    if (!Object.hasOwn(moves, event.key)) return;
    event.preventDefault();

    const [wanted, newSize] = moves[event.key];
    const newStart = clamp(wanted, 0, this.duration - newSize);
    this.choose(newSize < this.duration ? {start: newStart, end: newStart + newSize} : null);
  }

  /**
   * Pointers move more often than the screen is painted.
   * @param {Span?} span
   */
  choose(span) {
    this.span = span;
    this.paint();
    if (this.isChangePending) return;
    this.isChangePending = true;
    requestAnimationFrame(() => {
      this.isChangePending = false;
      this.onChange();
    });
  }

  paint() {
    const context = freshContext(this.canvas);
    const width = this.canvas.clientWidth;
    const floor = this.canvas.clientHeight - axisHeight;
    const {start, end} = this.span ?? {start: 0, end: this.duration};
    const [left, right] = [start, end].map(time => time / this.duration * width);

    if (this.span) {
      context.fillStyle = themed('accent-wash');
      context.fillRect(left, 0, right - left, floor);
    }
    const fills = [themed('accent'), ...Object.keys(statesInWords).map(it => fillOf(`${it}0`))];
    const step = width / this.bars.length;
    const scale =
        (floor - 3) / (Math.max(...this.bars.map(bar => bar.reduce((a, b) => a + b))) || 1);
    this.bars.forEach((bar, at) => {
      const middle = (at + 0.5) * step;
      context.globalAlpha = left <= middle && middle <= right ? 0.7 : 0.2;
      let top = floor;
      bar.forEach((weight, layer) => {
        const height = weight > 0 ? Math.max(1, weight * scale) : 0;
        context.fillStyle = fills[layer];
        context.fillRect(at * step, top -= height, step - 1, height);
      });
    });

    context.fillStyle = fills[0];
    context.globalAlpha = 1;
    for (const edge of this.span ? [left, right] : []) context.fillRect(edge - 1, 0, 2, floor);
    this.paintAxis(context, width, floor);
  }

  /** @param {CanvasRenderingContext2D} context @param {number} width @param {number} floor */
  paintAxis(context, width, floor) {
    const least = this.duration * 90 / width;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find(factor => factor * power >= least) ?? 10);

    context.font = '10px system-ui, sans-serif';
    context.fillStyle = themed('faint');
    for (let time = 0; time < this.duration; time += step) {
      const x = Math.round(time / this.duration * width);
      context.fillRect(x, floor + 2, 1, 5);
      if (x < width - 45) context.fillText(time ? timeInWords(1000 * time) : '0', x + 4, floor + 9);
    }
  }
}
