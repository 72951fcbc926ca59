/** @typedef {{start: number, end: number}} Span In microseconds, without its end. */

/**
 * How much of a sample's period lies between two times, or null if the sample does not.
 * @param {Series} series @param {number} at @param {number} start @param {number} end
 */
function periodWithin({time, period, lasts}, at, start, end) {
  if (!lasts) return start <= time[at] && time[at] < end ? period[at] : null;

  const before = Math.max(0, period[at] - 1000 * (time[at] - start));
  const after = Math.max(0, 1000 * (time[at] - end));
  return before + after <= period[at] ? period[at] - before - after : null;
}

/** The weights of the chosen samples of one series, at each node of the tree. */
class Sums {
  /**
   * @param {Data} data
   * @param {Series} series
   * @param {boolean[]} threads Which are chosen.
   * @param {Span?} span
   */
  constructor(data, series, threads, span) {
    const {parent} = data.tree;
    const self = new Float64Array(parent.length);
    const selfSamples = new Uint32Array(parent.length);
    const {start, end} = span ?? {start: -Infinity, end: Infinity};
    const {node, thread} = series;
    for (let at = 0; at < node.length; ++at) {
      const period = threads[thread[at]] ? periodWithin(series, at, start, end) : null;
      if (period === null) continue;
      self[node[at]] += period;
      selfSamples[node[at]] += 1;
    }

    const total = self.slice();
    const samples = selfSamples.slice();
    for (let below = parent.length - 1; below > 0; --below) {
      total[parent[below]] += total[below];
      samples[parent[below]] += samples[below];
    }

    this.data = data;
    this.series = series;
    this.self = self;
    this.total = total;
    this.selfSamples = selfSamples;
    this.samples = samples;
  }

  /** @param {number} weight */
  share(weight) { return weight / (this.total[0] || 1); }

  /**
   * Of the samples that have any of the functions on their stacks.
   * @param {boolean[]} functions
   */
  shareWith(functions) {
    const {func, end} = this.data.tree;
    let weight = 0;
    for (let node = 1; node < func.length;) {
      const matches = functions[func[node]];
      if (matches) weight += this.total[node];
      node = matches ? end[node] : node + 1;
    }
    return this.share(weight);
  }

  /** The shares of each function. One that recurses counts once in a sample's total. */
  byFunction() {
    const {func, end} = this.data.tree;
    const count = this.data.functions.length;
    const self = new Float64Array(count);
    const total = new Float64Array(count);
    const countedUntil = new Uint32Array(count);
    for (let node = 1; node < func.length; ++node) {
      self[func[node]] += this.self[node];
      if (node < countedUntil[func[node]]) continue;
      total[func[node]] += this.total[node];
      countedUntil[func[node]] = end[node];
    }
    return {self: self.map(it => this.share(it)), total: total.map(it => this.share(it))};
  }
}
