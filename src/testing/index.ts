/// <reference types="node" preserve="true" />
// The public API of `spaceunit/testing`.
export { RecordingHandler, type RecordingOptions } from './recording-handler.js';
export { startUnit, type TestMember, type TestOptions } from './start-unit.js';
export { waitForIdle } from './wait-for-idle.js';
