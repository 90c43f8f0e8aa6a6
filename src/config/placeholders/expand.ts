import { Problem } from '../../common/diagnostic.js';
import { nearMiss } from '../../common/near-miss.js';
import { LIMITS } from '../limits.js';
import { isSecretName } from '../mask-secrets.js';
import { environmentName, type PropertySource } from './sources.js';

/** Replaces each `${key}` and `${key:default}`. Keys, defaults and values may hold placeholders in turn. */
export class Expander {
  readonly #expanded = new Map<string, string>();

  constructor(
    private readonly sources: readonly PropertySource[],
    private readonly keepUnset = false,
  ) {}

  /** Tells `report` of each placeholder that it cannot resolve, and leaves that one as it is. */
  expand(text: string, report: (problem: Problem) => void): string {
    return this.#expand(text, [], 0, report);
  }

  #expand(text: string, path: readonly string[], depth: number, report?: (problem: Problem) => void): string {
    if (depth > LIMITS.placeholderDepth) {
      throw new Problem(`placeholders are nested deeper than the limit of ${LIMITS.placeholderDepth}`);
    }
    let [result, from] = ['', 0];
    for (let start; (start = text.indexOf('${', from)) >= 0;) {
      const { colon, end } = measure(text, start);
      if (end === undefined) {
        report?.(new Problem('a placeholder is never closed', 'Add "}".'));
        break;
      }
      const fallback = colon === undefined ? undefined : text.slice(colon + 1, end);
      let value: string | undefined;
      try {
        value = this.#valueOf(
          this.#expand(text.slice(start + 2, colon ?? end), path, depth + 1),
          fallback,
          path,
          depth,
        );
      } catch (error) {
        if (!report || !(error instanceof Problem)) throw error;
        report(error);
      }
      result += text.slice(from, start) + (value ?? text.slice(start, end + 1));
      from = end + 1;
      if (result.length > LIMITS.resolvedLength) {
        throw new Problem(`placeholders expand past the limit of ${LIMITS.resolvedLength} characters`);
      }
    }
    return result + text.slice(from);
  }

  #valueOf(key: string, fallback: string | undefined, path: readonly string[], depth: number): string | undefined {
    if (this.#expanded.has(key)) return this.#expanded.get(key);
    if (path.includes(key)) {
      const cycle = [...path.slice(path.indexOf(key)), key].join(' -> ');
      throw new Problem(`the placeholders form a cycle: ${cycle}`, 'Give one of them a value of its own.');
    }
    for (const source of this.sources) {
      const value = source.get(key);
      if (value === undefined) continue;
      return this.#expanded.set(key, this.#expand(value, [...path, key], depth + 1)).get(key);
    }
    if (fallback !== undefined) return this.#expand(fallback, path, depth + 1);
    if (this.keepUnset) return undefined;
    throw this.#unset(key, path.at(-1));
  }

  #unset(key: string, user: string | undefined): Problem {
    // What looks like a placeholder in a secret's value may be a piece of the secret.
    if (user !== undefined && isSecretName(user)) {
      return new Problem(
        `the value of \${${user}} holds a placeholder that has no value`,
        'Write ${:$}{ for a plain "${".',
      );
    }
    const meant = nearMiss(
      key,
      this.sources.flatMap((source) => [...source.keys()]),
    );
    const ways = `Pass -D ${key}=…, set ${environmentName(key)} in the environment, or write \${${key}:default}.`;
    return new Problem(
      `the placeholder \${${key}}${user === undefined ? '' : `, which \${${user}} uses,`} has no value`,
      meant ? `Did you mean \${${meant}}? ${ways}` : ways,
    );
  }
}

/** Finds the brace that closes the placeholder at `start`, and its own first colon. */
function measure(text: string, start: number): { colon?: number; end?: number } {
  let colon: number | undefined;
  for (let index = start + 2, open = 1; index < text.length; index++) {
    if (text[index] === '{') open++;
    else if (text[index] === ':' && open === 1) colon ??= index;
    else if (text[index] === '}' && --open === 0) return { colon, end: index };
  }
  return {};
}
