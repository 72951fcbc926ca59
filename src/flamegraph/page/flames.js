const rowHeight = 19;
const narrowestBox = 0.5;
const labelPadding = 4;

/** @typedef {{box: Box, x: number, width: number}} Placed */

/**
 * By how much of the larger share the two differ, as in svg.cpp.
 * @param {Box} box
 */
function changeStyle(box) {
  const [after, before] = [box.share(0), box.share(1)];
  const level = Math.min(4, Math.round(5 * Math.abs(after - before) / Math.max(before, after)));
  return level ? `${after > before ? 'more' : 'less'}${level}` : 'same';
}

/** @param {Func} func @param {number} letters */
function labelFor({name, shorter}, letters) {
  return [name, ...shorter].find(it => it.length <= letters) ??
      `${(shorter.at(-1) ?? name).slice(0, letters - 1)}…`;
}

/** The graph. Its canvas is as large as what is in view, and is painted again on scrolling. */
class Flames {
  /** @param {Func[]} functions @param {() => void} onZoom */
  constructor(functions, onZoom) {
    this.functions = functions;
    this.onZoom = onZoom;
    this.canvas = byId('flames', HTMLCanvasElement);
    this.scroller = byId('scroller', HTMLElement);
    this.tooltip = new Tooltip(functions);

    /** The box that has the whole width. */
    this.zoomed = new Box([], null, 0);
    /** Whose weights are the widths. */
    this.side = 0;
    /** @type {boolean[]?} The functions that the search has found. */
    this.matches = null;
    /** @type {Placed?} Under the pointer, or reached by keys. */
    this.current = null;
    /** @type {Placed[][]} By depth, from the left. */
    this.rows = [];
    /** @type {{x: number, width: number}[][]} By depth: runs of boxes that are too narrow. */
    this.slivers = [];

    this.canvas.onpointermove = event => this.point(this.under(event), event);
    this.canvas.onpointerleave = () => this.point(null);
    this.canvas.onblur = () => this.point(null);
    this.canvas.onclick = event => this.zoom(this.under(event)?.box);
    this.scroller.onscroll = () => this.paint();
  }

  /**
   * Stays zoomed on the same calls, if they are there.
   * @param {Box} root
   * @param {number} side
   */
  show(root, side) {
    this.zoomed =
        root.constructor === this.zoomed.constructor ? root.find(this.zoomed, side) : root;
    this.side = side;
    this.layOut();
  }

  /** @param {Box?} [box] */
  zoom(box) {
    if (!box) return;
    this.zoomed = box;
    this.layOut();
    this.onZoom();
  }

  layOut() {
    const width = this.scroller.clientWidth;
    this.rows = this.zoomed.path().map(box => [{box, x: 0, width}]);
    this.slivers = [];
    const scale = width / (this.zoomed.figures[this.side].total || 1);
    for (let depth = this.zoomed.depth; depth < this.rows.length; ++depth) {
      for (const placed of this.rows[depth]) this.placeChildren(placed, scale);
    }

    byId('extent', HTMLElement).style.height = `${this.rows.length * rowHeight}px`;
    this.canvas.style.height = `${this.scroller.clientHeight}px`;
    this.point(null);
    this.paint();
  }

  /** @param {Placed} parent @param {number} scale */
  placeChildren(parent, scale) {
    let x = parent.x;
    let sliver = null;
    for (const box of parent.box.children) {
      const width = box.figures[this.side].total * scale;
      if (width >= narrowestBox) {
        (this.rows[box.depth] ??= []).push({box, x, width});
        sliver = null;
      } else if (sliver) {
        sliver.width += width;
      } else {
        (this.slivers[box.depth] ??= []).push(sliver = {x, width});
      }
      x += width;
    }
  }

  paint() {
    const context = freshContext(this.canvas);
    const top = this.scroller.scrollTop;
    context.translate(0, -top);
    context.font = `11px ${themed('mono')}`;
    const letterWidth = context.measureText('m').width;
    const [line, text] = [themed('line'), themed('text')];

    const last = (top + this.canvas.clientHeight) / rowHeight;
    for (let depth = Math.floor(top / rowHeight); depth < last; ++depth) {
      context.globalAlpha = 1;
      context.fillStyle = line;
      for (const {x, width} of this.slivers[depth] ?? []) {
        context.fillRect(x, depth * rowHeight, width, rowHeight - 1);
      }
      for (const placed of this.rows[depth] ?? [])
        this.paintBox(context, placed, letterWidth, text);
    }

    if (!this.current) return;
    const {box, x, width} = this.current;
    context.globalAlpha = 1;
    context.strokeStyle = text;
    context.lineWidth = 1.5;
    context.strokeRect(x + 0.5, box.depth * rowHeight + 0.5, Math.max(1, width - 2), rowHeight - 2);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Placed} placed
   * @param {number} letterWidth
   * @param {string} pageText The colour for a box that has faded into the page.
   */
  paintBox(context, {box, x, width}, letterWidth, pageText) {
    const func = this.functions[box.func];
    const isMatch = this.matches?.[box.func];
    const isFaded = !isMatch && (this.matches || box.depth < this.zoomed.depth);
    const y = box.depth * rowHeight;

    context.globalAlpha = isFaded ? 0.3 : 1;
    context.fillStyle = fillOf(
        isMatch                 ? 'match' :
            box.sums.length > 1 ? changeStyle(box) :
                                  func.style);
    if (width < 4) {
      context.fillRect(x, y, 0.75 * width, rowHeight - 1);
      return;
    }
    context.beginPath();
    context.roundRect(x, y, width - 1, rowHeight - 1, 2.5);
    context.fill();

    const letters = Math.floor((width - 2 * labelPadding) / letterWidth);
    if (letters < 3) return;
    context.globalAlpha = isFaded ? 0.75 : 1;
    context.fillStyle = isFaded ? pageText : '#22201c';
    context.fillText(
        labelFor(func, letters), x + labelPadding, y + rowHeight / 2, width - labelPadding);
  }

  /** @param {MouseEvent} event */
  under({offsetX, offsetY}) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / rowHeight)];
    return row?.find(({x, width}) => x <= offsetX && offsetX < x + width) ?? null;
  }

  /** @param {Placed?} placed @param {{clientX: number, clientY: number}} [pointer] */
  point(placed, pointer) {
    if (placed && pointer) {
      this.tooltip.show(placed.box, pointer.clientX, pointer.clientY);
    } else {
      this.tooltip.hide();
    }
    if (placed === this.current) return;
    this.current = placed;
    this.canvas.style.cursor = placed ? 'pointer' : '';
    this.paint();
  }

  /**
   * Returns whether the key is one of the graph's.
   * @param {string} key
   */
  press(key) {
    const from = this.current?.box ?? this.zoomed;
    const row = this.rows[from.depth];
    const at = row.findIndex(it => it.box === from);
    const below = (this.rows[from.depth + 1] ?? []).filter(it => it.box.parent === from);

    /** @type {Record<string, Box|null|undefined>} */
    const targets = {
      ArrowLeft: row[at - 1]?.box,
      ArrowRight: row[at + 1]?.box,
      ArrowUp: from.parent,
      ArrowDown: below.sort((a, b) => b.width - a.width)[0]?.box,
      Enter: from,
      Escape: this.zoomed.parent,
    };
    if (!Object.hasOwn(targets, key)) return false;
    if (key === 'Enter' || key === 'Escape') this.zoom(targets[key]);
    this.reach(targets[key] ?? from);
    return true;
  }

  /**
   * Scrolls to a box, and points at it.
   * @param {Box} box
   */
  reach(box) {
    const placed = this.rows[box.depth].find(it => it.box === box);
    if (!placed) return;
    const bottom = (box.depth + 1) * rowHeight;
    const {scrollTop, clientHeight} = this.scroller;
    this.scroller.scrollTop = clamp(scrollTop, bottom - clientHeight, bottom - rowHeight);

    const {left, top} = this.scroller.getBoundingClientRect();
    this.point(placed, {clientX: left + placed.x, clientY: top + bottom - this.scroller.scrollTop});
  }
}
