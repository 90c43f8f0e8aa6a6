// Runs TypeScript through the product's own class loader: `node --import ./test/support/register.js file.ts`.
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { registerLoader } from '#dist/kernel/loader/register.js';

registerLoader({ everything: true });

// Mocha tries require() first, which goes round the module hooks. It awaits whatever it gets.
createRequire(import.meta.url).extensions['.ts'] = (module, file) => {
  module.exports = import(pathToFileURL(file).href);
};
