// Reads the block that page.cpp writes. It is base64 of gzip of these, with numbers as varints:
//
//   the size of a description, and the description as JSON
//   the number of nodes; each one's function; by how many levels each is above a child of the last
//   for each event of each side: the number of samples; then their nodes, their threads, their
//     steps in microseconds (zigzag), and their periods

/**
 * @typedef {{name: string, module: string, style: string, shorter: string[]}} Func
 * @typedef {{pid: number, tid: number, name: string, isIdle?: boolean}} Thread
 *
 * @typedef {object} Tree Each node is followed by all that it calls. Node 0 is the root.
 * @property {Uint32Array} func
 * @property {Uint32Array} parent
 * @property {Uint32Array} end The first node that is not below it.
 *
 * @typedef {object} Series The samples of one event in one recording.
 * @property {string} name
 * @property {boolean} isTime
 * @property {boolean} [lasts] Whether each sample stands for all of its period, up to its time.
 * @property {Uint32Array} node
 * @property {Uint32Array} thread
 * @property {Float64Array} time In microseconds from the recording's first sample.
 * @property {Float64Array} period
 *
 * @typedef {object} Side A recording.
 * @property {string} file
 * @property {string} command
 * @property {Thread[]} threads
 * @property {Series[]} events
 * @property {number} duration In microseconds. Every time is less.
 *
 * @typedef {{functions: Func[], tree: Tree, sides: Side[]}} Data The second side is the baseline.
 */

class Varints {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  next() {
    let value = 0;
    for (let scale = 1;; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  /** @template {Uint32Array|Float64Array} Column @param {Column} column */
  fill(column) {
    for (let at = 0; at < column.length; ++at) column[at] = this.next();
    return column;
  }

  text() {
    const size = this.next();
    return new TextDecoder().decode(this.bytes.subarray(this.at, this.at += size));
  }
}

/** @param {string} base64 */
async function unpack(base64) {
  const letters = atob(base64);
  const packed = new Uint8Array(letters.length);
  for (let at = 0; at < packed.length; ++at) packed[at] = letters.charCodeAt(at);

  const stream = new Response(packed).body?.pipeThrough(new DecompressionStream('gzip'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @param {Varints} input @param {number} rootFunction @returns {Tree} */
function readTree(input, rootFunction) {
  const size = input.next() + 1;
  const func = new Uint32Array(size);
  func[0] = rootFunction;
  input.fill(func.subarray(1));

  const parent = new Uint32Array(size);
  const end = new Uint32Array(size).fill(size);
  for (let node = 1; node < size; ++node) {
    let above = node - 1;
    for (let levels = input.next(); levels > 0; --levels) {
      end[above] = node;
      above = parent[above];
    }
    parent[node] = above;
  }
  return {func, parent, end};
}

/** @param {Varints} input @param {Side} side @param {Series} series */
function readSamples(input, side, series) {
  const count = input.next();
  series.node = input.fill(new Uint32Array(count));
  series.thread = input.fill(new Uint32Array(count));
  series.time = input.fill(new Float64Array(count));
  series.period = input.fill(new Float64Array(count));

  for (let at = 0, time = 0; at < count; ++at) {
    const step = series.time[at];
    series.time[at] = time += step % 2 ? -(step + 1) / 2 : step / 2;
    series.node[at] += 1;
    if (time >= side.duration) side.duration = time + 1;
  }
}

/** @param {string} base64 @returns {Promise<Data>} */
async function readData(base64) {
  const input = new Varints(await unpack(base64));

  /** @type {{functions: [string, number, string, string[]][], modules: string[], sides: Side[]}} */
  const {functions: rows, modules, sides} = JSON.parse(input.text());
  const functions = rows.map(
      ([name, module, style, shorter]) => ({name, module: modules[module], style, shorter}));
  const tree =
      readTree(input, functions.push({name: 'all', module: '', style: 'thread0', shorter: []}) - 1);

  for (const side of sides) {
    side.duration = 1;
    for (const series of side.events) readSamples(input, side, series);
  }
  return {functions, tree, sides};
}
