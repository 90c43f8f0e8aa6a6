/// <reference types="node" preserve="true" />
// Each layer's index lists its share of the public API, and test/unit/exports.test.ts pins the whole.
export * from './unit/index.js';
export * from './namespaces/index.js';
export * from './kernel/index.js';
export * from './rollover/index.js';
export * from './remoting/index.js';
export * from './tasks/index.js';
export * from './persistency/index.js';
export * from './archive/index.js';
export * from './sources/index.js';
export * from './events/index.js';
export * from './space/index.js';
export * from './query/index.js';
export * from './common/index.js';
