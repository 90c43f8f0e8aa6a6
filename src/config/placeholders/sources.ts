import { homedir, EOL, tmpdir, userInfo } from 'node:os';
import { delimiter, sep } from 'node:path';

export type PropertyValues = Readonly<Record<string, string | number | boolean | undefined>>;

export interface PropertySource {
  get(key: string): string | undefined;
  /** The keys to suggest for a misspelt one. */
  keys(): Iterable<string>;
}

export function fromValues(values: PropertyValues = {}): Map<string, string> {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return new Map(given.map(([key, value]) => [key, String(value)]));
}

/** `cassandra.local-dc` as `CASSANDRA_LOCAL_DC`. */
export function environmentName(key: string): string {
  return key.replace(/[.-]/g, '_').toUpperCase();
}

export function fromEnvironment(environment: PropertyValues): PropertySource {
  const values = fromValues(environment);
  return {
    get: (key) =>
      values.get(key) ??
      values.get(environmentName(key)) ??
      values.get(environmentName(key.replace(/(?<=[a-z\d])(?=[A-Z])/g, '.'))),
    keys: () => [],
  };
}

/** The system properties of a JVM that have a meaning here. */
export function systemProperties(): PropertySource {
  const values = new Map<string, () => string | undefined>([
    ['user.name', userName],
    ['user.home', homedir],
    ['user.dir', () => process.cwd()],
    ['java.io.tmpdir', tmpdir],
    ['file.separator', () => sep],
    ['path.separator', () => delimiter],
    ['line.separator', () => EOL],
  ]);
  return { get: (key) => values.get(key)?.(), keys: () => values.keys() };
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account. A JVM answers the same.
    return '?';
  }
}
