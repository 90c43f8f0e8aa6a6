import { createRequire } from 'node:module';
import { SetupError } from './faults.js';

/** The packages that only some features need, each as `npm install` takes it. */
const OPTIONAL_PACKAGES = {
  // Later releases of the AWS SDK need Node.js 22.
  '@aws-sdk/client-s3': '@aws-sdk/client-s3@3.1194',
  '@platformatic/kafka': '@platformatic/kafka@1.35',
  bullmq: 'bullmq@5',
  esbuild: 'esbuild',
  'hyparquet-writer': 'hyparquet-writer@0.17',
  ioredis: 'ioredis@5',
  mysql2: 'mysql2',
  pg: 'pg',
  piscina: 'piscina@5',
};

export type OptionalPackage = keyof typeof OPTIONAL_PACKAGES;

/** For packages that are loaded later or on another thread: throws if any is missing, and loads none. */
export function checkInstalled(feature: string, names: readonly OptionalPackage[]): void {
  const missing = names.filter((name) => !isInstalled(name));
  if (missing.length > 0) throw notInstalled(feature, missing);
}

/** Waits for the import of a module that needs those packages. */
export function withPackages<Module>(
  feature: string,
  names: readonly OptionalPackage[],
  loading: Promise<Module>,
): Promise<Module> {
  return loading.catch((cause: NodeJS.ErrnoException) => {
    throw cause.code === 'ERR_MODULE_NOT_FOUND' ? notInstalled(feature, names, { cause }) : cause;
  });
}

/** Node.js looks for a package from spaceunit's own folder, so a global spaceunit does not see a project's packages. */
function notInstalled(feature: string, names: readonly OptionalPackage[], options?: ErrorOptions): SetupError {
  const command = `npm install ${names.map((name) => OPTIONAL_PACKAGES[name]).join(' ')}`;
  return new SetupError(
    `${feature} needs what is not installed beside spaceunit (for a global spaceunit, add --global). Run: ${command}`,
    options,
  );
}

function isInstalled(name: string): boolean {
  try {
    createRequire(import.meta.url).resolve(name);
    return true;
  } catch {
    return false;
  }
}
