// The work of the tasks benchmark, as a plain function for the peers and as a task.

export function add({ a, b }) {
  return a + b;
}

export function addAll(jobs) {
  return jobs.map(add);
}

class Add {
  constructor(a, b) {
    this.a = a;
    this.b = b;
  }
  execute() {
    return add(this);
  }
}

export class Sum {
  split(_gridSize, numbers) {
    return numbers.map((n) => new Add(n, 1));
  }
  reduce(results) {
    return results.reduce((sum, { data }) => sum + data, 0);
  }
}
