import type { Class } from '../../common/decorators.js';
import { Problem } from '../../common/diagnostic.js';
import { didYouMean } from '../../common/near-miss.js';

/** The one of the option `classes` that `class="…"` names. A file or a package before the name does not count. */
export function pickGiven(name: string, classes: readonly Class[]): Class {
  const [, path, exported] = /^(.*)#(.*)$/.exec(name) ?? [];
  if ((exported ?? 'default') === 'default' && (path !== undefined || /[\\/]|\.[mc]?[jt]s$/.test(name))) {
    const problem = `"${name}" does not say which of the option classes it is`;
    throw new Problem(problem, `Name the class, as in "${path ?? name}#Name".`);
  }
  const simpleName = exported ?? name.split(/\.|(?<=\w)\$/).at(-1)!;
  const [first, second] = new Set(classes.filter((type) => type.name === simpleName));
  if (second) throw new Problem(`class "${name}" is ambiguous: the option classes has two named ${simpleName}`);
  if (first) return first;
  const names = classes.map((type) => type.name);
  const advice = 'Add it there, and have a bundler keep the names of classes, as esbuild does with --keep-names.';
  throw new Problem(`class "${name}" is not in the option classes`, didYouMean(simpleName, names) ?? advice);
}
