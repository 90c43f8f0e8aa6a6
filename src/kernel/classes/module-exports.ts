import { didYouMean } from '../../common/near-miss.js';
import { ClassLookupError } from './lookup-error.js';

export type ModuleExports = Readonly<Record<string, unknown>>;

/** An export, and the module that has it. */
export interface Found {
  readonly value: unknown;
  readonly module: ModuleExports;
}

/** CommonJS may show its exports only as members of the default one. */
export function exportOf(module: ModuleExports, name: string): unknown {
  const fallback = Object(module.default) as ModuleExports;
  return module[name] ?? (Object.hasOwn(fallback, name) ? fallback[name] : undefined);
}

export function pick(module: ModuleExports, name: string, shown: string): Found {
  const value = exportOf(module, name);
  if (value !== undefined) return { value, module };
  const names = Object.keys(module).filter((key) => module[key] !== undefined);
  const listed = names.length > 0 ? `It exports ${names.slice(0, 10).join(', ')}.` : undefined;
  const missing = name === 'default' ? 'default export' : `export named "${name}"`;
  throw new ClassLookupError(`${shown} has no ${missing}`, didYouMean(name, names) ?? listed);
}
