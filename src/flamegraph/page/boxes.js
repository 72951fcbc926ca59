// The frames of the graph. Their children are worked out only when they are wide enough to show.

/** @typedef {{total: number, samples: number, self: number, selfSamples: number}} Figures */

class Box {
  depth = 0;

  /** @param {Sums[]} sums For each side. @param {Box?} parent @param {number} func */
  constructor(sums, parent, func) {
    this.sums = sums;
    this.parent = parent;
    this.func = func;
    if (parent) this.depth = parent.depth + 1;
    /** @type {Figures[]} For each side. */
    this.figures = sums.map(() => ({total: 0, samples: 0, self: 0, selfSamples: 0}));
    /** @type {Box[]?} */
    this.known = null;
  }

  /** In the order of their names. */
  get children() { return this.known ??= this.expand(); }

  /** @returns {Box[]} */
  expand() { return []; }

  /** @param {number} side */
  share(side) { return this.sums[side].share(this.figures[side].total); }

  /** From the root to this one. */
  path() {
    const boxes = [];
    for (let box = /** @type {Box?} */ (this); box; box = box.parent) boxes.push(box);
    return boxes.reverse();
  }

  /**
   * The nearest thing under this root to a box of another graph.
   * @param {Box} other @param {number} side
   */
  find(other, side) {
    let box = /** @type {Box} */ (this);
    for (const {func} of other.path().slice(1)) {
      const child = box.children.find(it => it.func === func && it.figures[side].total > 0);
      if (!child) break;
      box = child;
    }
    return box;
  }
}

/** A node of the tree, whose children are the functions that it calls. */
class CalleeBox extends Box {
  /** @param {Sums[]} sums @param {Box?} parent @param {number} node */
  constructor(sums, parent, node) {
    super(sums, parent, sums[0].data.tree.func[node]);
    this.node = node;
    sums.forEach((side, at) => {
      const figures = this.figures[at];
      figures.total = side.total[node];
      figures.samples = side.samples[node];
      figures.self = side.self[node];
      figures.selfSamples = side.selfSamples[node];
    });
  }

  /** @returns {Box[]} */
  expand() {
    const {end} = this.sums[0].data.tree;
    const children = [];
    for (let node = this.node + 1; node < end[this.node]; node = end[node]) {
      if (this.sums.some(side => side.samples[node] > 0)) {
        children.push(new CalleeBox(this.sums, this, node));
      }
    }
    return children;
  }
}

/** The stacks that end alike, whose children are the functions that called them. */
class CallerBox extends Box {
  /** @param {Sums[]} sums @param {Box?} parent @param {number} func */
  constructor(sums, parent, func) {
    super(sums, parent, func);
    /** @type {number[]} For each stack: its last node, and the next one on the way to its first. */
    this.walks = [];
  }

  /** @param {Sums[]} sums */
  static root(sums) {
    const {func} = sums[0].data.tree;
    const root = new CallerBox(sums, null, func[0]);
    const [first, last = first] = sums;
    for (let node = 1; node < func.length; ++node) {
      if (first.selfSamples[node] > 0 || last.selfSamples[node] > 0) root.add(node, node);
    }
    return root;
  }

  /** @param {number} leaf @param {number} next */
  add(leaf, next) {
    if (next !== 0) this.walks.push(leaf, next);
    for (let side = 0; side < this.sums.length; ++side) {
      this.figures[side].total += this.sums[side].self[leaf];
      this.figures[side].samples += this.sums[side].selfSamples[leaf];
    }
  }

  expand() {
    const {func, parent} = this.sums[0].data.tree;
    /** @type {Map<number, CallerBox>} */
    const children = new Map();
    for (let at = 0; at < this.walks.length; at += 2) {
      const node = this.walks[at + 1];
      let child = children.get(func[node]);
      if (!child) children.set(func[node], child = new CallerBox(this.sums, this, func[node]));
      child.add(this.walks[at], parent[node]);
    }
    this.walks = [];
    return [...children.values()].sort((a, b) => a.func - b.func);
  }
}
