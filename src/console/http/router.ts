import { badRequest } from '../api-error.js';
import type { Route } from './route.js';

/** The route of a path, and the segment that stands for its `*`, still escaped. */
export interface Match {
  readonly route: Route;
  readonly segment: string;
}

export class Router {
  readonly #patterns: readonly { readonly route: Route; readonly parts: readonly string[] }[];
  /** A busy unit is asked for one path again and again. */
  #last: { readonly path: string; readonly match: Match | undefined } | undefined;

  constructor(routes: readonly Route[]) {
    this.#patterns = routes.map((route) => ({ route, parts: route.path.split('/') }));
  }

  get paths(): string[] {
    return this.#patterns.map(({ route }) => route.path);
  }

  match(path: string): Match | undefined {
    if (this.#last?.path !== path) this.#last = { path, match: this.#find(path.split('/')) };
    return this.#last.match;
  }

  #find(segments: readonly string[]): Match | undefined {
    const found = this.#patterns.find(
      ({ parts }) =>
        parts.length === segments.length &&
        parts.every((part, at) => (part === '*' ? segments[at] : part === segments[at])),
    );
    return found && { route: found.route, segment: segments[found.parts.indexOf('*')] ?? '' };
  }
}

export function decoded(segment: string): string {
  try {
    return segment.includes('%') ? decodeURIComponent(segment) : segment;
  } catch {
    throw badRequest('The path has a malformed % escape.');
  }
}
