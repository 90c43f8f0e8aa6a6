import { createRequire } from 'node:module';
import { SetupError } from './faults.js';

/** The packages that only the grid or tasks need, each as `npm install` takes it. */
const OPTIONAL_PACKAGES = { ioredis: 'ioredis@5', bullmq: 'bullmq@5', esbuild: 'esbuild', piscina: 'piscina@5' };

/** Throws a SetupError with one command that installs all that are missing. It loads none of them. */
export function checkInstalled(feature: string, names: readonly (keyof typeof OPTIONAL_PACKAGES)[]): void {
  const missing = names.filter((name) => !isInstalled(name));
  if (missing.length === 0) return;
  const command = `npm install ${missing.map((name) => OPTIONAL_PACKAGES[name]).join(' ')}`;
  throw new SetupError(`${feature} needs what is not installed with spaceunit. Run: ${command}`);
}

function isInstalled(name: string): boolean {
  try {
    createRequire(import.meta.url).resolve(name);
    return true;
  } catch {
    return false;
  }
}
