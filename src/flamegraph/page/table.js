const mostRows = 200;

/** @typedef {{title: string, values: Float64Array, isChange?: boolean}} Column */

/** The heaviest functions, or those that changed the most. It also lists those that are gone. */
class FunctionTable {
  /** @param {Func[]} functions @param {(func: number) => void} onPick */
  constructor(functions, onPick) {
    this.functions = functions;
    this.onPick = onPick;
    this.element = byId('table', HTMLElement);
    this.sortedBy = 0;
    /** @type {Sums[]} */
    this.sums = [];
    /** @type {Column[]} */
    this.columns = [];
    /** @type {boolean[]?} */
    this.matches = null;
  }

  /** @param {Sums[]} sums @param {boolean[]?} matches Those to list, if not all. */
  show(sums, matches) {
    if (this.element.hidden) return;
    if (sums !== this.sums) this.columns = FunctionTable.columnsOf(sums);
    this.sums = sums;
    this.matches = matches;
    byId('columns', HTMLElement)
        .replaceChildren(
            ...this.columns.map((_, at) => this.heading(at)), element('th', '', 'Function'));
    this.sort(this.sortedBy);
  }

  /** @param {Sums[]} sums @returns {Column[]} */
  static columnsOf(sums) {
    const [now, before] = sums.map(side => side.byFunction());
    if (!before) return [{title: 'Self', values: now.self}, {title: 'Total', values: now.total}];
    return [
      {title: 'Δ self', values: now.self.map((it, at) => it - before.self[at]), isChange: true},
      {title: 'Before', values: before.total},
      {title: 'After', values: now.total},
    ];
  }

  /** @param {number} column */
  heading(column) {
    const button = element('button', 'plain', this.columns[column].title);
    button.onclick = () => this.sort(column);
    return element('th', '', button);
  }

  /** @param {number} column */
  sort(column) {
    this.sortedBy = column;
    [...byId('columns', HTMLElement).children].forEach((heading, at) => {
      heading.ariaSort = at === column ? 'descending' : null;
    });

    const {values} = this.columns[column];
    const listed = [...values.keys()].filter(func => this.lists(func));
    listed.sort((a, b) => Math.abs(values[b]) - Math.abs(values[a]));
    byId('rows', HTMLElement).replaceChildren(...listed.slice(0, mostRows).map(it => this.row(it)));
  }

  /** @param {number} func */
  lists(func) {
    return (this.matches?.[func] ?? true) && this.columns.some(({values}) => values[func] !== 0) &&
        kindOf(this.functions[func]) !== 'thread';
  }

  /** @param {number} func */
  row(func) {
    const {name, module, style} = this.functions[func];
    const cells = this.columns.map(({values, isChange}) => {
      return element('td', '', isChange ? changeElement(values[func]) : percent(values[func]));
    });
    const row = element('tr', '', ...cells, element('td', '', swatchOf(style), name));
    row.title = `${name}\n${module}`;
    row.tabIndex = 0;
    row.onclick = () => {
      const wasPicked = row.ariaSelected === 'true';
      for (const other of byId('rows', HTMLElement).children) other.ariaSelected = null;
      row.ariaSelected = String(!wasPicked);
      this.onPick(wasPicked ? -1 : func);
    };
    row.onkeydown = event => {
      if (event.key === 'Enter') row.click();
    };
    return row;
  }
}
