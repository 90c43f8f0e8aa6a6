import type { Status, Wiring, WiringNode } from '../api-types.js';
import { byId, html, setText, svg } from './dom.js';
import { showState, entryCount } from './format.js';

const COLUMNS: readonly (readonly WiringNode['kind'][])[] = [
  ['source'],
  ['space'],
  ['container', 'rollover'],
  ['target'],
];
/** The size of an arrow's head, in pixels. */
const HEAD = 5;

/** The boxes are laid out by the style sheet, and the arrows drawn between wherever they end up. */
export class WiringPicture {
  readonly #frame = byId('wiring');
  readonly #arrows = svg('svg', { 'aria-hidden': 'true' });
  readonly #boxes = new Map<string, { box: HTMLElement; badge: HTMLElement; note: HTMLElement }>();
  readonly #observer = new ResizeObserver(() => this.#drawArrows());
  #edges: Wiring['edges'] = [];

  draw({ nodes, edges }: Wiring): void {
    this.#edges = edges;
    this.#boxes.clear();
    const columns = COLUMNS.map((kinds) => nodes.filter(({ kind }) => kinds.includes(kind))).filter(
      ({ length }) => length > 0,
    );
    this.#frame.replaceChildren(
      this.#arrows,
      ...columns.map((column) => html('ul', '', ...column.map((node) => this.#boxOf(node)))),
    );
    this.#observer.disconnect();
    this.#observer.observe(this.#frame);
  }

  show({ containers, spaces }: Status): void {
    for (const { name, state } of containers) {
      const { badge } = this.#boxes.get(`container:${name}`) ?? {};
      if (badge) showState(badge, state);
    }
    for (const { name, entries, types } of spaces) {
      const { note } = this.#boxes.get(`space:${name}`) ?? {};
      if (note) setText(note, ['space', entryCount(entries), types.join(', ')].filter(Boolean).join(' · '));
    }
  }

  #boxOf({ id, kind, name, detail }: WiringNode): HTMLElement {
    const [badge, note] = [html('span'), html('span', 'muted', detail)];
    const box = html('li', `node ${kind}`, html('b', '', name), badge, note);
    box.title = `${name}: ${detail}`;
    this.#boxes.set(id, { box, badge, note });
    return box;
  }

  #drawArrows(): void {
    const frame = this.#frame.getBoundingClientRect();
    const arrow = getComputedStyle(this.#frame).flexDirection === 'column' ? down : across;
    const paths = this.#edges.map(({ from, to }) => {
      const [a, b] = [from, to].map((id) => {
        const { x, y, width, height } = this.#boxes.get(id)!.box.getBoundingClientRect();
        return new DOMRect(x - frame.x, y - frame.y, width, height);
      });
      return svg('path', { d: arrow(a!, b!) });
    });
    this.#arrows.replaceChildren(...paths);
  }
}

function across(from: DOMRect, to: DOMRect): string {
  const [y1, y2, middle] = [from.y + from.height / 2, to.y + to.height / 2, (from.right + to.left) / 2];
  return `M${from.right},${y1}C${middle},${y1} ${middle},${y2} ${to.left - HEAD - 2},${y2}h${HEAD}m-${HEAD},-${HEAD}l${HEAD},${HEAD}l-${HEAD},${HEAD}`;
}

function down(from: DOMRect, to: DOMRect): string {
  const [x1, x2, middle] = [from.x + from.width / 2, to.x + to.width / 2, (from.bottom + to.top - HEAD) / 2];
  return `M${x1},${from.bottom}C${x1},${middle} ${x2},${middle} ${x2},${to.top - HEAD - 2}v${HEAD}m-${HEAD},-${HEAD}l${HEAD},${HEAD}l${HEAD},-${HEAD}`;
}
