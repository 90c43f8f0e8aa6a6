type Edges<Node> = (node: Node) => Iterable<Node>;

/**
 * Groups the nodes that `roots` lead to, so that those which reach each other share a group, and each group comes after
 * all that it points at. This is Tarjan's algorithm on a stack of its own, since a chain may be thousands long.
 */
export function stronglyConnected<Node>(roots: Iterable<Node>, edges: Edges<Node>): Node[][] {
  const groups: Node[][] = [];
  const open: Node[] = [];
  // A node's place in `open`, or Infinity once it is in a group.
  const places = new Map<Node, number>();
  const path: { place: number; lowest: number; targets: Iterator<Node> }[] = [];
  const enter = (node: Node): void => {
    const place = open.push(node) - 1;
    places.set(node, place);
    path.push({ place, lowest: place, targets: edges(node)[Symbol.iterator]() });
  };

  for (const root of roots) {
    if (!places.has(root)) enter(root);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top.targets.next();
      if (!next.done) {
        const place = places.get(next.value);
        if (place === undefined) enter(next.value);
        else top.lowest = Math.min(top.lowest, place);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (top.lowest === top.place) {
        const group = open.splice(top.place);
        for (const node of group) places.set(node, Infinity);
        groups.push(group);
      } else if (parent) parent.lowest = Math.min(parent.lowest, top.lowest);
    }
  }
  return groups;
}

/** Each node's place in the order in which a depth-first walk leaves them. An edge to a later place closes a cycle. */
export function finishingOrder<Node>(roots: Iterable<Node>, edges: Edges<Node>): Map<Node, number> {
  const finished = new Map<Node, number>();
  const seen = new Set<Node>();
  const path: { node?: Node; targets: Iterator<Node> }[] = [{ targets: roots[Symbol.iterator]() }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const next = top.targets.next();
    if (next.done) {
      path.pop();
      if (top.node !== undefined) finished.set(top.node, finished.size);
    } else if (!seen.has(next.value)) {
      seen.add(next.value);
      path.push({ node: next.value, targets: edges(next.value)[Symbol.iterator]() });
    }
  }
  return finished;
}

/** The shortest way from a group's first node back to it, without the return. Empty if there is none. */
export function cycleIn<Node>(group: readonly Node[], edges: Edges<Node>): Node[] {
  const members = new Set(group);
  const cameFrom = new Map<Node, Node | undefined>(group.slice(0, 1).map((start) => [start, undefined]));
  for (const node of cameFrom.keys()) {
    for (const target of edges(node)) {
      if (target === group[0]) {
        const cycle: Node[] = [];
        for (let at: Node | undefined = node; at !== undefined; at = cameFrom.get(at)) cycle.push(at);
        return cycle.reverse();
      }
      if (members.has(target) && !cameFrom.has(target)) cameFrom.set(target, node);
    }
  }
  return [];
}
