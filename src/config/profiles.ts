import { Problem } from './problem.js';

export function splitProfiles(list: string): string[] {
  return list.split(/[\s,;]+/).filter(Boolean);
}

/** Whether `<beans profile="…">` applies: one of its names is active, or one of its `!names` is not. */
export function matchesProfiles(profile: string, active: readonly string[]): boolean {
  if (/[&|()]/.test(profile)) {
    throw new Problem(
      'profile expressions are not supported',
      'List names with commas for "or", and nest one <beans> in another for "and".',
    );
  }
  const names = splitProfiles(profile);
  const holds = (name: string): boolean =>
    name.startsWith('!') ? !active.includes(name.slice(1)) : active.includes(name);
  return names.length === 0 || names.some(holds);
}
