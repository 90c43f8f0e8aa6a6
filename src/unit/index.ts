export type { HttpOptions, Mount, RequestHandler } from './http.js';
export type { StartOptions } from './options.js';
export { ProcessingUnit } from './processing-unit.js';
export { validate, type ValidateOptions } from './validate.js';
