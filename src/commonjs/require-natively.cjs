// Node.js does not declare what this uses of its CommonJS loader.
/* oxlint-disable typescript/no-unsafe-argument, typescript/no-unsafe-assignment, typescript/no-unsafe-call */
/* oxlint-disable typescript/no-unsafe-member-access, typescript/no-unsafe-return */
const { readFileSync } = require('node:fs');
const Module = require('node:module');

/**
 * `require` for one of our ES modules. tsx would compile it to CommonJS, and so run a second copy of spaceunit beside
 * the one that every `import()` gets. Where a tool compiles what is required, Node is handed the module directly.
 */
module.exports = function requireNatively(file) {
  if ('.ts' in require.extensions && !require.cache[file]) {
    const native = new Module(file);
    native._compile(readFileSync(file, 'utf8'), file, 'module');
    require.cache[file] = Object.assign(native, { filename: file, loaded: true });
  }
  return require(file);
};
