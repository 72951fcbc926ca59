/**
 * @typedef {{label: string, keeps: (thread: Thread) => boolean, hidesIdle?: boolean}} ThreadChoice
 */

/**
 * All but the idle threads if there are any, everything, each name, and then each thread. Ids mean
 * nothing in a second recording.
 * @param {Side[]} sides
 * @returns {ThreadChoice[]}
 */
function threadChoices(sides) {
  /** @type {Map<string, {tids: Set<number>, samples: number}>} */
  const names = new Map();
  for (const {threads, events} of sides) {
    const samples = new Uint32Array(threads.length);
    for (const series of events) series.thread.forEach(thread => ++samples[thread]);
    threads.forEach(({name, tid}, at) => {
      const entry = names.get(name) ?? {tids: new Set(), samples: 0};
      if (samples[at] === 0) return;
      names.set(name, {tids: entry.tids.add(tid), samples: entry.samples + samples[at]});
    });
  }

  /** @type {ThreadChoice[]} */
  const choices = [{label: 'All threads', keeps: () => true}];
  if (sides.some(side => side.threads.some(it => it.isIdle))) {
    choices.unshift({label: 'Active threads', keeps: it => !it.isIdle, hidesIdle: true});
    choices.push({label: 'Idle threads', keeps: it => Boolean(it.isIdle)});
  }
  for (const [name, {tids}] of [...names].sort((a, b) => b[1].samples - a[1].samples)) {
    const detail = tids.size > 1 ? countOf(tids.size, 'thread') : [...tids][0];
    const label = sides.length > 1 ? name : `${name} (${detail})`;
    choices.push({label, keeps: it => it.name === name});
    for (const tid of sides.length > 1 || tids.size === 1 ? [] : tids) {
      choices.push(
          {label: `\u2003${name} (${tid})`, keeps: it => it.name === name && it.tid === tid});
    }
  }
  return choices;
}

/**
 * Plain text ignores case.
 * @param {string} text
 * @returns {(name: string) => boolean}
 */
function matcherFor(text) {
  const [, pattern, flags] = /^\/(.+)\/(i?)$/.exec(text) ?? [];
  if (pattern) {
    const expression = new RegExp(pattern, flags);
    return name => expression.test(name);
  }
  const lower = text.toLowerCase();
  return name => name.toLowerCase().includes(lower);
}

/** @param {HTMLElement} button */
function isPressed(button) { return button.ariaPressed === 'true'; }

/** @param {HTMLElement} button @param {() => void} update */
function toggles(button, update) {
  button.onclick = () => {
    button.ariaPressed = String(!isPressed(button));
    update();
  };
}

/** Connects the controls to the views. Each of the `update` methods ends with the next. */
class Page {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.isDiff = data.sides.length > 1;
    this.choices = threadChoices(data.sides);
    /** @type {Sums[]} */
    this.sums = [];

    this.event = byId('event', HTMLSelectElement);
    this.thread = byId('thread', HTMLSelectElement);
    this.search = byId('search', HTMLInputElement);
    this.invert = byId('invert', HTMLButtonElement);
    this.before = byId('before', HTMLButtonElement);
    this.functions = byId('functions', HTMLButtonElement);
    this.reset = byId('reset', HTMLButtonElement);

    this.flames = new Flames(data.functions, () => this.updateReset());
    this.timeline = new Timeline(data, () => this.updateSums());
    this.table = new FunctionTable(data.functions, func => this.pick(func));

    this.describe();
    this.listen();
    if (this.isDiff) this.functions.ariaPressed = 'true';
    this.table.element.hidden = !this.isDiff;
    this.updateTimeline();
    this.updateSums();
  }

  describe() {
    const [{file, command, events}, baseline] = this.data.sides;
    const title = byId('title', HTMLElement);
    document.title = baseline ? `${baseline.file} → ${file}` : command || file;
    title.textContent = title.title = document.title;

    for (const {name} of events) this.event.add(new Option(name));
    for (const {label} of this.choices) this.thread.add(new Option(label));
    this.before.hidden = !this.isDiff;

    const changes = {less4: 'gone', less2: 'less', same: 'the same', more2: 'more', more4: 'new'};
    const hasStates = this.data.functions.some(func => kindOf(func) in statesInWords);
    const kinds = Object.entries({...hasStates ? statesInWords : {}, ...kindsInWords})
                      .map(([kind, words]) => [`${kind}0`, words]);
    for (const [style, words] of this.isDiff ? Object.entries(changes) : kinds) {
      byId('legend', HTMLElement).append(element('span', '', swatchOf(style), words));
    }
  }

  listen() {
    toggles(this.invert, () => this.updateFlames());
    toggles(this.before, () => this.updateFlames());
    toggles(this.functions, () => {
      this.table.element.hidden = !isPressed(this.functions);
      this.flames.layOut();
      this.updateSearch();
    });

    this.event.onchange = this.thread.onchange = () => {
      this.updateTimeline();
      this.updateSums();
    };
    this.search.oninput = () => this.updateSearch();
    this.reset.onclick = () => {
      this.search.value = '';
      this.flames.zoom(this.flames.zoomed.path()[0]);
      this.timeline.choose(null);
    };
    byId('theme', HTMLElement).onclick = () => {
      document.documentElement.classList.toggle('dark');
      this.timeline.paint();
      this.flames.paint();
    };
    new ResizeObserver(() => this.flames.layOut()).observe(this.flames.scroller);
    window.onresize = () => this.updateTimeline();
    document.onkeydown = event => {
      const isOthers = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
      if (!isOthers && this.press(event.key, event.target)) event.preventDefault();
    };
  }

  /**
   * Returns whether the key was taken.
   * @param {string} key
   * @param {EventTarget?} target
   */
  press(key, target) {
    if (target === this.search) {
      if (key !== 'Enter' && key !== 'Escape') return false;
      if (key === 'Escape') this.search.value = '';
      this.updateSearch();
      this.flames.canvas.focus();
      return true;
    }
    if (target instanceof HTMLSelectElement) return false;

    const button =
        new Map([['i', this.invert], ['f', this.functions], ['b', this.before]]).get(key);
    if (button && !button.hidden) {
      button.click();
    } else if (key === '/') {
      this.search.select();
    } else if (key !== 'Enter' || target === document.body || target === this.flames.canvas) {
      if (!this.flames.press(key)) return false;
      this.flames.canvas.focus({preventScroll: true});
    } else {
      return false;
    }
    return true;
  }

  /** @param {Side} side */
  chosenThreads(side) { return side.threads.map(this.choices[this.thread.selectedIndex].keeps); }

  updateTimeline() {
    const side = this.data.sides[0];
    this.timeline.show(side.events[this.event.selectedIndex], this.chosenThreads(side));
  }

  updateSums() {
    const {span} = this.timeline;
    this.sums = this.data.sides.map((side, at) => {
      const series = side.events[this.event.selectedIndex];
      return new Sums(this.data, series, this.chosenThreads(side), at === 0 ? span : null);
    });

    const amounts = this.sums.map(({samples, total, series}) => {
      return `${countOf(samples[0], 'sample')} · ${weightInWords(total[0], series)}`;
    });
    const times = span && [span.start, span.end].map(it => timeInWords(1000 * it)).join(' to ');
    byId('summary', HTMLElement).textContent =
        amounts.reverse().join(' → ') + (times ? ` · from ${times}` : '') + this.hiddenInWords();
    this.updateFlames();
  }

  hiddenInWords() {
    const idle = new Set(this.data.sides[0].threads.filter(it => it.isIdle).map(it => it.tid));
    const hides = this.choices[this.thread.selectedIndex].hidesIdle && idle.size > 0;
    return hides ? ` · without ${countOf(idle.size, 'idle thread')}` : '';
  }

  updateFlames() {
    const root =
        isPressed(this.invert) ? CallerBox.root(this.sums) : new CalleeBox(this.sums, null, 0);
    this.flames.show(root, isPressed(this.before) ? 1 : 0);
    this.updateSearch();
  }

  updateSearch() {
    let matches = null;
    let problem = '';
    try {
      const matcher = matcherFor(this.search.value);
      if (this.search.value) matches = this.data.functions.map(({name}) => matcher(name));
    } catch {
      problem = 'not a regular expression';
    }
    // The root is no function.
    if (matches) matches[this.data.tree.func[0]] = false;

    this.table.show(this.sums, matches);
    this.highlight(matches);
    if (problem) byId('matched', HTMLElement).textContent = problem;
  }

  /** @param {number} func Or -1, to go back to the search. */
  pick(func) {
    this.highlight(func < 0 ? this.table.matches : this.data.functions.map((_, at) => at === func));
  }

  /** @param {boolean[]?} matches */
  highlight(matches) {
    const shares = matches && this.sums.map(sums => percent(sums.shareWith(matches))).reverse();
    byId('matched', HTMLElement).textContent = shares ? `${shares.join(' → ')} matched` : '';
    this.flames.matches = matches;
    this.flames.paint();
    this.updateReset();
  }

  updateReset() {
    this.reset.disabled = !(this.flames.zoomed.parent || this.timeline.span || this.flames.matches);
  }
}

document.documentElement.classList.toggle(
    'dark', matchMedia('(prefers-color-scheme: dark)').matches);

readData(byId('data', HTMLElement).textContent ?? '')
    .then(data => new Page(data))
    .catch(error => byId('title', HTMLElement).textContent = `This page cannot be shown: ${error}`)
    .finally(() => document.body.ariaBusy = 'false');
